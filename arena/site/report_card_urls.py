from django.urls import path

from arena.views import report_cards

urlpatterns = [
    path("", report_cards.judges, name="judges"),
    path("<int:source>/", report_cards.card, name="report-card"),
    path("<int:source>/disagreements/", report_cards.disputes, name="report-card-disputes"),
]

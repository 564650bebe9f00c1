from django.urls import URLPattern, path

from arena.views import contamination

urlpatterns: list[URLPattern] = [
    path("contamination/", contamination.overview, name="contamination"),
    path("contamination/<int:test>/", contamination.result, name="contamination-test"),
    path(
        "contamination/<int:test>/<slug:name>.svg", contamination.chart, name="contamination-chart"
    ),
    path("manage/contamination/", contamination.manage, name="contamination-manage"),
]

from django.urls import path

from arena.imports import views

urlpatterns = [
    path("manage/", views.manage, name="manage"),
    path("manage/upload/", views.upload, name="upload"),
    path("manage/loads/<int:job>/", views.load_page, name="load"),
    path("manage/loads/<int:job>/decide/", views.decide, name="decide-load"),
    path("manage/loads/<int:job>/undo/", views.undo, name="undo-load"),
    path("manage/loads/<int:job>/replaced-votes/", views.replaced_votes, name="replaced-votes"),
    path("manage/loads/<int:job>/open-prompts/", views.open_private_prompts, name="open-prompts"),
    path("manage/loads/<int:job>/bad-rows.<slug:suffix>", views.bad_rows, name="bad-rows"),
]

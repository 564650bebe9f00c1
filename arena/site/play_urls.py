from django.urls import path

from arena.views import play_settings, plays

urlpatterns = [
    path("", plays.entry, name="play"),
    path("games/<slug:token>/", plays.game, name="play-game"),
    path("delete/", plays.delete, name="delete-plays"),
    path("settings/", play_settings.switches, name="play-settings"),
    path("transcripts/<int:play>/", play_settings.transcript, name="play-transcript"),
]

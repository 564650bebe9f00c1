from django.urls import path

from arena.views import eval_runs, evals, transcripts

ONE = "evals/<int:evaluation>/"

urlpatterns = [
    path("evals/", evals.listing, name="evals"),
    path(ONE, transcripts.listing, name="transcripts"),
    path(f"{ONE}failed/", transcripts.listing, {"failed": True}, name="failed-transcripts"),
    path(f"{ONE}<int:transcript>/", transcripts.read, name="transcript"),
    path("manage/evals/", eval_runs.manage, name="evals-manage"),
    path(f"manage/{ONE}", eval_runs.change, name="change-eval"),
]

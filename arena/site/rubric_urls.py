from django.urls import path

from arena.views import rubric_results, rubric_runs, rubrics

ONE = "manage/rubrics/<int:rubric>/"

urlpatterns = [
    path("rubrics/", rubric_results.first, name="rubrics-results"),
    path("rubrics/<int:rubric>/", rubric_results.results, name="rubric-results"),
    path("manage/rubrics/", rubrics.listing, name="rubrics"),
    path(ONE, rubrics.overview, name="rubric"),
    path(f"{ONE}change/", rubrics.change, name="change-rubric"),
    path(f"{ONE}criteria/", rubrics.change_criterion, name="change-criterion"),
    path(f"{ONE}download/", rubrics.download, name="download-rubric"),
    path(f"{ONE}write/", rubric_runs.write, name="write-rubric"),
    path(f"{ONE}documents/", rubric_runs.documents, name="rubric-documents"),
    path(f"{ONE}try/", rubric_runs.try_out, name="try-rubric"),
]

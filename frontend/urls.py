from django.contrib.auth import views as auth
from django.urls import path, reverse_lazy

from frontend.views import (
    accounts,
    audit,
    dashboards,
    exports,
    health,
    intake,
    patients,
    people,
    reading,
    results,
    review,
    scans,
    settings,
    signin,
    studies,
    training,
)

_change_password = auth.PasswordChangeView.as_view(
    template_name="frontend/password.html", success_url=reverse_lazy("account")
)
_STUDY = "studies/<int:study_id>/"

urlpatterns = [
    path(route, view, name=name)
    for route, view, name in (
        ("healthz", health.healthz, "healthz"),
        ("readyz", health.readyz, "readyz"),
        ("sign-in/", signin.SignIn.as_view(), "sign-in"),
        ("sign-out/", auth.LogoutView.as_view(), "sign-out"),
        ("reset/<uidb64>/<token>/", signin.Reset.as_view(), "reset"),
        ("invitations/<slug:secret>/", signin.invitation, "invitation"),
        ("account/", accounts.account, "account"),
        ("account/password/", _change_password, "password"),
        ("account/two-step/", signin.set_up_second_factor, "second-factor"),
        ("account/tokens/<int:token_id>/", accounts.revoke_token, "revoke-token"),
        ("accounts/<int:user_id>/", accounts.manage, "manage-account"),
        ("", studies.studies, "studies"),
        (_STUDY, studies.study, "study"),
        (_STUDY + "settings/", settings.settings, "settings"),
        (_STUDY + "lock/", settings.lock, "lock"),
        (_STUDY + "members/", people.members, "members"),
        (_STUDY + "invitations/", people.invite, "invite"),
        (_STUDY + "invitations/<int:invitation_id>/", people.uninvite, "uninvite"),
        (_STUDY + "audit/", audit.audit_trail, "audit"),
        (_STUDY + "dashboards/<slug:name>/", dashboards.dashboard, "dashboard"),
        (_STUDY + "dashboards/<slug:name>/<slug:slug>.<slug:kind>", dashboards.download, "panel"),
        (_STUDY + "exports/", exports.exports, "exports"),
        (_STUDY + "exports/<int:export_id>/", exports.stored, "stored-export"),
        (_STUDY + "exports/<slug:name>.<slug:kind>", exports.table, "export"),
        (_STUDY + "scans/", scans.scans, "scans"),
        (_STUDY + "show-scores/", scans.show_scores, "show-scores"),
        (_STUDY + "patients/", patients.patients, "patients"),
        (_STUDY + "upload/", intake.upload, "upload"),
        (_STUDY + "review/", review.review, "review"),
        (_STUDY + "tables/", intake.tables, "tables"),
        (_STUDY + "scanners/", intake.scanners, "scanners"),
        (_STUDY + "bedside/", intake.at_the_bedside, "bedside"),
        (_STUDY + "read/", reading.room, "read"),
        (_STUDY + "my-readings/", reading.my_readings, "my-readings"),
        (_STUDY + "measure/<int:after>/", results.measure_blind, "measure"),
        (_STUDY + "models/", training.models, "models"),
        (_STUDY + "models/<int:version_id>/", training.version, "version"),
        (_STUDY + "retraining/", training.retraining, "retraining"),
        (_STUDY + "rescoring/", training.score_all_again, "rescoring"),
        ("scans/<int:scan_id>/", results.scan, "scan"),
        ("scans/<int:scan_id>/outcome/", intake.outcome, "outcome"),
        ("scans/<int:scan_id>/details/", intake.details, "details"),
        ("patients/<int:patient_id>/", patients.patient, "patient"),
        ("patients/<int:patient_id>/withdrawal/", patients.withdraw_consent, "withdraw"),
        ("exams/<int:exam_id>/", patients.exam, "exam"),
        ("exams/<int:exam_id>/report.pdf", patients.exam_report, "exam-report"),
        ("exams/<int:exam_id>/<slug:side>/<int:repeat>/", results.pair, "pair"),
        ("runs/<int:run_id>/", training.run, "run"),
        ("runs/<int:run_id>/<slug:slug>.<slug:kind>", training.download, "run-panel"),
    )
]

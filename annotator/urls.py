from django.conf import settings
from django.contrib import admin
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_required
from django.urls import include, path
from django.views.generic import TemplateView

from annotator import views

admin.site.site_header = admin.site.site_title = "Tallyloop admin"

urlpatterns = [
    path("health/", views.health),
    path("admin/", admin.site.urls),
    path("accounts/", login_required(TemplateView.as_view(template_name="registration/account.html")), name="account"),
    path("accounts/sign-in/", auth.LoginView.as_view(), name="login"),
    path("accounts/sign-out/", auth.LogoutView.as_view(), name="logout"),
    path(
        "accounts/password/",
        auth.PasswordChangeView.as_view(template_name="registration/password.html", success_url="/"),
        name="password_change",
    ),
    path(
        "accounts/reset/<uidb64>/<token>/",
        auth.PasswordResetConfirmView.as_view(template_name="registration/password.html", success_url="/"),
        name="password_reset_confirm",
    ),
    *(path("", include(module)) for module in settings.SUBJECT_URLS),
]

import secrets
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from labeling import sql
from labeling.api.models import Token
from labeling.studies.people import hash_token


def create_token(user: Any, name: str) -> str:
    secret = f"tl_{secrets.token_urlsafe(32)}"
    Token.objects.create(user=user, name=name.strip()[:80] or "Token", hash=hash_token(secret))
    return secret


class HashedTokenAuthentication(TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        token = sql.first(Token, "hash = %s", hash_token(key))
        user = token and sql.first(User, "id = %s AND is_active", token.user_id)
        if not token or not user:
            raise AuthenticationFailed("This token is unknown or revoked.")
        if token.used_on != (today := timezone.now().date()):
            Token.objects.filter(pk=token.pk).update(used_on=today)
        return user, token

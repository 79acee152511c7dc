"""Settings, read from MALLOWS_* environment variables. docs/settings.md describes each."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from mallows_service.errors import SetupError

MIN_KEY_LENGTH = 8


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="MALLOWS_", env_ignore_empty=True, frozen=True)

    data_dir: Path = Path("mallows-data")
    database_url: SecretStr | None = None
    lock_timeout: float = Field(5, gt=0, le=3600)

    admin_key: SecretStr | None = None
    api_key: SecretStr | None = None
    cors_origins: Annotated[tuple[str, ...], NoDecode] = ()

    max_body_mb: float = Field(32, gt=0)
    max_import_mb: float = Field(4000, gt=0)
    max_user_preferences: int = Field(50_000, ge=1)
    token_rate: int = Field(20, ge=0)
    cache_mb: float = Field(64, gt=0)

    auto_refit: bool = True
    refit_share: float = Field(0.01, ge=0)
    refit_interval: float = Field(300, ge=0)
    stale_after: float = Field(24 * 3600, ge=0)
    keep_fits: int = Field(10, ge=1, le=1000)
    lease_seconds: float = Field(10, ge=1, le=3600)
    dask_address: str | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @field_validator("admin_key", "api_key")
    @classmethod
    def _check_key(cls, key: SecretStr | None) -> SecretStr | None:
        if key is not None:
            text = key.get_secret_value()
            if len(text) < MIN_KEY_LENGTH or not all("!" <= letter <= "~" for letter in text):
                raise ValueError(f"needs {MIN_KEY_LENGTH} or more ASCII characters and no spaces")
        return key

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _split_origins(cls, origins: Any) -> Any:
        if isinstance(origins, str):
            return [origin.rstrip("/") for origin in origins.replace(",", " ").split()]
        return origins


def load_settings(**overrides: Any) -> Settings:
    """The environment's settings. A bad one is named, and its value, maybe a secret, is not."""
    try:
        return Settings(**overrides)
    except ValidationError as error:
        causes = (f"MALLOWS_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
        raise SetupError("; ".join(causes)) from None

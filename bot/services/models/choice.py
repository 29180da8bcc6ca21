"""Which models a run may use: a comment picks among the config's, and the config among the operator's."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from bot import config
from bot.domain import HostKind
from bot.domain.providers import provider_named
from bot.errors import SettingsError, UsageError, did_you_mean
from bot.services.models import catalogue
from bot.services.models.interface import Model
from bot.settings import Settings


@dataclass(frozen=True)
class ModelChooser:
    """The rules by which a run's models are chosen from the operator's settings and the repository's config."""

    settings: Settings
    config: config.Config
    host: HostKind = field(kw_only=True)
    """The kind of host, which decides what a repository or a user may choose.

    The App's machine and cloud accounts are not the repository's to use, and a terminal's are its user's own.
    """

    @property
    def has_default(self) -> bool:
        """Whether the operator or the config names a default model."""
        return bool(self.settings.model or self.config.model)

    def default(self) -> Model:
        """Return the operator's model, or else the config's, or else Wardmote's own default."""
        if self.config.model and not self.settings.model:
            return self.for_seat(self.config.model, picked=False)
        return catalogue.open_model(self.settings.model or catalogue.DEFAULT, self.settings)

    def cheap(self, name: str | None) -> Model:
        """Return a model for work that needs little thought, preferring `name` if one is given.

        It never moves work to Anthropic that would have run elsewhere.
        """
        if self.host is HostKind.TERMINAL and self.settings.model:
            return self.default()
        if name:
            return self.for_seat(name, picked=False)
        usual = self.settings.model or self.config.model or catalogue.DEFAULT
        if usual.startswith("claude-") and self._operator_allows(catalogue.CHEAP):
            return catalogue.open_model(catalogue.CHEAP, self.settings)
        return self.default()

    def for_seat(self, name: str, *, picked: bool) -> Model:
        """Return the named model if it is allowed. It is `picked` if a user named it, and not the config."""
        if picked and self.host is HostKind.TERMINAL:
            return catalogue.open_model(name, self.settings)
        if picked and name not in self._configured:
            raise UsageError(
                f"`{name}` is not among this repository's models. {did_you_mean(name, self._configured)} "
                f"A maintainer can add it to `models` in `{config.PATH}`."
            )
        if self._operator_allows(name):
            return catalogue.open_model(name, self.settings)
        # A seat on the premises is never quietly moved off them.
        if self.settings.model and not picked and (_is_on_premises(self.settings.model) or not _is_on_premises(name)):
            return self.default()
        kind = "an embedded model" if catalogue.is_local(name) else "a model"
        owner = "App" if self.host is HostKind.APP else "workflow"
        raise SettingsError(
            f"`{name}` is {kind}, which only the {owner}'s operator can choose, with "
            f"`WARDMOTE_MODEL` or `WARDMOTE_ALLOWED_MODELS`. Name another, or remove it from `{config.PATH}`."
        )

    def fallback(self, refuser: str) -> Model | None:
        """Return the model to ask after a refusal. It has the same provider, so that no text goes anywhere new."""
        if self.config.fallback_model:
            names = [self.config.fallback_model]
        else:
            listed = [name for name in self._allowed_patterns if not set(name) & set("*?[")]
            names = [catalogue.FALLBACKS[refuser], *listed] if refuser in catalogue.FALLBACKS else listed
        for name in names:
            is_same_provider = catalogue.provider_of(name) == catalogue.provider_of(refuser)
            if name != refuser and is_same_provider and self._operator_allows(name):
                return catalogue.open_model(name, self.settings)
        return None

    @property
    def _allowed_patterns(self) -> list[str]:
        return self.settings.allowed_models.replace(",", " ").split()

    @property
    def _configured(self) -> set[str]:
        seats = [*(self.config.debate.seats or ()), *(self.config.consensus.seats or ())]
        default = self.settings.model or self.config.model or catalogue.DEFAULT
        return {default, *self.config.models, *(seat.model for seat in seats if seat.model)}

    def _operator_allows(self, name: str) -> bool:
        patterns = self._allowed_patterns
        if patterns or self.settings.model:
            return name == self.settings.model or any(fnmatchcase(name, pattern) for pattern in patterns)
        return self.host is not HostKind.APP or name.startswith("claude-")


def _is_on_premises(name: str) -> bool:
    provider = provider_named(name)
    return provider is not None and provider.is_on_premises

"""The search engines, by name."""

from imgml.scrape.engines.base import Engine
from imgml.scrape.engines.commons import Commons
from imgml.scrape.engines.duckduckgo import DuckDuckGo
from imgml.scrape.engines.google import Google

ENGINES: dict[str, type[Engine]] = {engine.name: engine for engine in (Commons, Google, DuckDuckGo)}
DEFAULT_ENGINE = Commons.name

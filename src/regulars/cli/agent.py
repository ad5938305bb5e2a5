"""`init` and `check`: an agent's definition."""

from pathlib import Path

from regulars.cli.common import DEFAULT_CONFIG, ConfigOption, command, warn
from regulars.config import load_agent, missing_paths
from regulars.errors import ConfigError
from regulars.memory.promises.webhooks import secret_of
from regulars.memory.recall.instructions import misspelt_variables, variables

BUNDLED = Path(__file__).with_name("bundled")
STARTER = BUNDLED / "agent.toml"


@command
async def init(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Write a starter agent.toml."""
    try:
        with config.open("xb") as file:
            file.write(STARTER.read_bytes())
    except FileExistsError:
        raise ConfigError(f"{config} already exists, and was left as it is") from None
    except OSError as error:
        raise ConfigError(f"{config}: {error.strerror}") from None
    print(f"Wrote {config}. Edit it, then run `regulars check`.")


@command
async def check(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Validate an agent.toml, and name every problem."""
    agent = load_agent(config)
    if missing := missing_paths(agent):
        raise ConfigError(*(f"{config}: {problem}" for problem in missing))
    for warning in misspelt_variables(agent):
        warn(f"warning: {warning}")
    for webhook in agent.webhooks:
        try:
            secret_of(webhook)
        except ConfigError as error:
            warn(f"warning: {error}")
    print(f"{config} is valid. {agent.name} remembers: {', '.join(f'/{name}' for name in variables(agent))}")

"""A DAG's Jinja environment."""

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import jinja2

from dagtest.inspect.rendering.compiling import is_plain, remembering
from dagtest.inspect.values import as_list
from dagtest.model.sql import MADE_UP


class Templates:
    """Compiles each text once, and tells which files it loads."""

    def __init__(self, dag: Any, deploy_paths: Collection[str]) -> None:
        self.dag, self._deploy_paths = dag, deploy_paths
        self.loaded: list[str] = []
        """The texts of the files."""

    @cached_property
    def environment(self) -> Any:
        environment = self.dag.get_template_env()
        environment.from_string = remembering(environment, is_plain(self.dag))
        if environment.loader:
            get_source = environment.loader.get_source

            def noting(*arguments: Any) -> Any:
                text, *rest = get_source(*arguments)
                self.loaded.append(text)
                return text, *rest

            environment.loader.get_source = noting
        return environment

    def file_text(self, name: str) -> str:
        with suppress(jinja2.TemplateNotFound, UnicodeError):
            return self.environment.loader.get_source(self.environment, name)[0]
        return ""

    def outside_folders(self, root: Path) -> list[Path]:
        """The search path's folders whose content we cannot know."""
        folders = [Path(folder) for folder in as_list(self.dag.template_searchpath)]
        deployed = (root, *map(Path, self._deploy_paths))
        absolute = (path for path in folders if path.is_absolute())
        return [path for path in absolute if not any(map(path.is_relative_to, deployed))]

    @property
    def has_made_up_folder(self) -> bool:
        return any(MADE_UP in str(folder) for folder in as_list(self.dag.template_searchpath))

    def has_markup(self, text: str) -> bool:
        return "{" in text or bool(self.dag.jinja_environment_kwargs)

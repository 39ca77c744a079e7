"""A Saga domain's config file."""

import pytest
from support.repos import settings_of

from dagtest.repo.config import read_config


@pytest.mark.parametrize(
    ("name", "text", "faults"),
    [
        ("config.yml", b"\xef\xbb\xbfSTM:\r\n  default_project: a\r\n\r\nPROD:\r\n  default_project: b\r\n", []),
        ("config.json", '{\n\t"STM": {"default_project": "a"},\n\t"PROD": {"default_project": "b"}}', []),
        ("config.yml", "stm: {default_project: a}\nPROD: {default_project: b}", []),
        (
            "config.yml",
            "stm: {default_project: a}\nStm: {}\nPROD: {default_project: b}",
            [(2, "stm and Stm are one section")],
        ),
        ("config.yml", "STM: {default_project: a}\nSTM: {}", [(2, "duplicate key 'STM': it is already on line 1")]),
        (
            "config.yml",
            "STM: a\nPROD: {}",
            [(1, "STM must hold `default_project: <project id>`"), (2, "PROD has no default_project")],
        ),
        ("config.yml", "", [(1, "expected a section for each of STM, PROD")]),
    ],
)
def test_config_files(tmp_path, name, text, faults):
    config = read_config(
        settings_of(tmp_path, {"dagtest.toml": "preset = 'saga'", f"dags/t/d/{name}": text}), "dags/t/d"
    )
    assert [(fault.location.line, fault.message) for fault in config.faults] == faults
    assert faults or [project.id for project in config.projects] == ["a", "b"]

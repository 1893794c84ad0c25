import json

import pytest

from compiler_core.project.settings import Settings, configuration_diagnostics, file_settings, find_root
from compiler_core.project.workspace import files_changed, open_workspace, set_editor_settings
from compiler_core.query import Database
from tests.source.reading import write


def opened(root, files, **flags):
    write(root, files)
    db = Database()
    open_workspace(db, root, **flags)
    return db


def mistakes(db):
    found = configuration_diagnostics(db)
    assert all(diagnostic.code == "invalid-configuration" for diagnostic in found)
    return [(diagnostic.span.path.name, diagnostic.span.line, diagnostic.message) for diagnostic in found]


def test_sources_of_settings_add_up(tmp_path):
    toml = 'include = ["inc"]\ndefines = ["N=2"]\narch = "sm_90"\n[rules]\nreverse-offload = "off"'
    db = opened(tmp_path, {"omp-lsp.toml": toml}, include=[tmp_path / "first"], defines=["N=3"])
    set_editor_settings(db, {"defines": ["N=1"], "arch": "cpu", "rules": {"data-race": "error"}})
    settings = file_settings(db, tmp_path / "a.f90")
    assert settings.include == (tmp_path / "first", tmp_path / "inc")
    assert (settings.defines, settings.arch) == (("N=1", "N=2", "N=3"), "sm_90")
    codes = ["reverse-offload", "data-race", "nested-target"]
    assert [settings.severity(code) for code in codes] == [None, "error", "warning"]
    assert mistakes(db) == []


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ('# includes\nincludes = ["a"]', 1, "did you mean `include`?"),
        ('include = "a"', 0, "must be a list"),
        ('defines = [\n"A",\n"-DB",\n]', 2, 'not "-DB"'),
        ("fixed_line_length = true", 0, "a number from 72 up"),
        ('source_form = ["free"]', 0, '"auto", "free" or "fixed"'),
        ("openmp_version = 7", 0, '"6.0"'),
        ('[rules]\ndata-races = "off"', 1, "did you mean `data-race`?"),
        ('[rules]\ndata-race = "no"', 1, '"off", "hint"'),
        ('[rules]\nexclude = ["a"]', 1, "move it above"),
    ],
)
def test_a_mistake_is_located_and_the_rest_applies(tmp_path, text, line, words):
    db = opened(tmp_path, {"omp-lsp.toml": f'arch = "gfx90a"\r\n{text}'})
    [(name, found_line, message)] = mistakes(db)
    assert (name, found_line) == ("omp-lsp.toml", line + 1)
    assert words in message
    assert file_settings(db, tmp_path / "a.f90").arch == "gfx90a"


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("omp-lsp.toml", "\narch = sm_90\n\n", 1),
        ("compile_commands.json", "[\n{\n?", 2),
        ("compile_commands.json", "{}", 0),
        ("compile_commands.json", '[\n{"file": "a.f90"}]', 1),
        ("fpm.toml", "[preprocess.cpp]\nmacros = 1", 1),
        (".fortls", '{\n"include_dirs": 1}', 1),
        (".fortls", '{ // caf\u00e9\n"a": 1,\n"b" 2,\n"c": 3}', 2),
        (".fortls", '{\n"a": 1.2.3,\n"b": 1\n}', 1),
        (".fortls", '{"a": 1}\n\n}', 2),
        (".fortls", '{ // note\n"a": 1,\n\n', 1),
    ],
)
def test_a_broken_file_gets_one_message(tmp_path, name, text, line):
    db = opened(tmp_path, {name: text})
    assert [found[:2] for found in mistakes(db)] == [(name, line)]
    assert file_settings(db, tmp_path / "a.f90").defines == ()


@pytest.mark.parametrize(
    ("text", "words"), [('arch =\xa0"cpu"', "no-break space"), ("arch = \u201ccpu\u201d", "quotation mark")]
)
def test_a_pasted_character_is_named(tmp_path, text, words):
    [(_, _, message)] = mistakes(opened(tmp_path, {"omp-lsp.toml": text}))
    assert words in message


def test_a_wrong_editor_setting_is_located(tmp_path):
    db = opened(tmp_path, {".vscode/settings.json": '{\n"omp-lsp.arch": "volta"}'})
    set_editor_settings(db, {"arch": "volta"})
    assert [found[:2] for found in mistakes(db)] == [("settings.json", 1)]


@pytest.mark.parametrize(("folder", "blank"), [("build", "\xa0"), ("my\xa0build", " ")])
def test_a_no_break_space_in_a_command_is_a_blank_unless_a_folder_has_it(tmp_path, folder, blank):
    command = blank.join(["f95", "-DA", "-D", "B", f"-I{tmp_path / folder}", "a.F"])
    entry = {"directory": str(tmp_path / folder), "file": "../a.F", "command": command}
    db = opened(tmp_path, {"compile_commands.json": json.dumps([entry])})
    assert file_settings(db, tmp_path / "a.F") == Settings(include=(tmp_path / folder,), defines=("A", "B"))


def test_compile_commands(tmp_path):
    build = str(tmp_path / "build")
    commands = [
        {
            "directory": build,
            "file": "../a/a.F",
            "command": "f95 -I ../inc '-DS=\"a b\"' -DU -UU -ffree-form",
        },
        {"directory": build, "file": "../b/b.F", "arguments": ["f95", "-D", "B", "-ffixed-line-length-132"]},
    ]
    db = opened(tmp_path, {"build/compile_commands.json": json.dumps(commands)}, defines=["C"])
    set_editor_settings(db, {"include": [], "defines": [], "arch": "sm_80", "rules": {}})
    assert file_settings(db, tmp_path / "a/a.F") == Settings(
        include=(tmp_path / "inc",), defines=('S="a b"', "C"), source_form="free"
    )
    assert file_settings(db, tmp_path / "b/b.F") == Settings(defines=("B", "C"), fixed_line_length=132)
    assert file_settings(db, tmp_path / "b/new.F") == Settings(defines=("B", "C"))

    write(tmp_path, {"omp-lsp.toml": 'defines = ["OURS"]'})
    files_changed(db, [tmp_path / "omp-lsp.toml"])
    assert file_settings(db, tmp_path / "a/a.F") == Settings(defines=("OURS", "C"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("fpm.toml", '[library]\ninclude-dir = "inc"\n[preprocess]\ncpp.macros = ["A", "N=4"]'),
        (".fortls", '{"include_dirs": ["inc"], // note\n"pp_defs": {"A": "", "N": 4},}'),
        (".fortls", "{include_dirs: ['inc'], /* unquoted */ pp_defs: {A: '', N: 4}}"),
        (".fortls", '{"include_dirs": ["inc"], "pp_defs": ["A", "N=4"], "url": "a://b,]"} /* left open'),
        (".fortlsrc", '{"include_dirs": ["./inc/"], "pp_defs": ["A", "N=4"]}'),
    ],
)
def test_other_tools_files(tmp_path, name, text):
    db = opened(tmp_path, {name: text})
    assert file_settings(db, tmp_path / "a.f90") == Settings(
        include=(tmp_path / "inc",), defines=("A", "N=4")
    )
    assert mistakes(db) == []


def test_find_root_without_a_marker(tmp_path, monkeypatch):
    monkeypatch.setattr("os.path.lexists", lambda path: False)
    assert find_root(tmp_path / "a/x.f90") == tmp_path / "a"
    assert find_root(tmp_path / "a/x.f90", tmp_path) == tmp_path


def test_find_root(tmp_path):
    write(tmp_path, {"a/.git/HEAD": "", "a/b/omp-lsp.toml": "", "a/b/c/x.f90": "", "a/d/x.f90": ""})
    assert find_root(tmp_path / "a/b/c/x.f90") == tmp_path / "a/b"
    assert find_root(tmp_path / "a/b") == tmp_path / "a/b"
    assert find_root(tmp_path / "a/b/../d/x.f90") == tmp_path / "a"


def test_the_extra_keys_add_to_the_build_and_the_released_ones_replace_it(tmp_path):
    entry = {"directory": ".", "file": "a.F", "command": "f95 -DBUILD -Ibuilt -r8"}
    toml = 'extra_defines = ["FILE"]\nextra_include = ["inc"]'
    db = opened(tmp_path, {"compile_commands.json": json.dumps([entry]), "omp-lsp.toml": toml})
    set_editor_settings(db, {"extra_defines": ["EDITOR"]})
    assert file_settings(db, tmp_path / "new.F") == Settings(
        include=(tmp_path / "inc", tmp_path / "built"),
        defines=("BUILD", "EDITOR", "FILE"),
        default_real_kind=8,
    )
    set_editor_settings(db, {"defines": ["EDITOR"]})
    assert file_settings(db, tmp_path / "a.F").defines == ("EDITOR", "FILE")


def test_the_editor_picks_a_configuration(tmp_path):
    toml = 'defines = ["ALL"]\n[configurations.gpu]\ndefines = ["GPU"]\n[configurations.cpu]\narch = "cpus"'
    db = opened(tmp_path, {"omp-lsp.toml": toml})
    assert [found[:2] for found in mistakes(db)] == [("omp-lsp.toml", 4)]
    for name, defines in (("", ("ALL", "GPU")), ("cpu", ("ALL",)), ("of-another-project", ("ALL", "GPU"))):
        set_editor_settings(db, {"configuration": name})
        assert file_settings(db, tmp_path / "a.f90").defines == defines

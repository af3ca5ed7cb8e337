"""The installed man page and completion scripts, held to what the installed command says."""

import os
import pty
import re
import select
import shlex
import subprocess

import pytest
from installed import ROOT, TIMEOUT, ask, commands, find, need, options, output_of, stages

SHELLS = ["bash", "zsh", "fish"]
FILLER = "a also and data default does file its not or private samples say to too where without write"


def test_the_man_page_has_all_the_help_and_every_stage(prefix):
    need("mandoc")
    page = find(prefix, "pixfuse.1")
    assert not output_of("mandoc", "-Tlint", "-Wwarning", page)
    # Wide enough that no line is broken at a hyphen.
    text = " ".join(re.sub(".\b", "", output_of("mandoc", "-Tutf8", "-Owidth=1000", page)).split())
    for command in commands(prefix):
        said = ask(prefix, command, "--help").replace("usage:", command).replace("options:", "")
        assert " ".join(said.split()) in text
    for stage in stages(prefix):
        assert f"{ask(prefix, 'ops', stage['name']).splitlines()[0]} {stage['summary']}" in text
    for variable in re.findall(r"^\| `(PIXFUSE_\w+)", (ROOT / "docs" / "command.md").read_text(), re.MULTILINE):
        assert variable in text
    assert "EXIT STATUS 0 all done 1 " in text
    assert not re.search(r"@\w+@", text), "a field of the template was not filled in"


def type_into(shell, setup, lines):
    """The arguments that pixfuse gets when each line is typed at a terminal, followed by Tab and Enter."""
    terminal, other_end = pty.openpty()
    environment = {"PATH": os.environ["PATH"], "HOME": os.getcwd(), "TERM": "dumb", "INPUTRC": os.devnull}
    ends = {"stdin": other_end, "stdout": other_end, "stderr": other_end}
    process = subprocess.Popen(shell, env=environment, start_new_session=True, **ends)

    def enter(keys):
        os.write(terminal, keys.encode() + b"\n")
        seen = b""
        while not (found := re.search(rb"\{\{(.*)\}\}(?s:.*)ready>", seen)):
            assert select.select([terminal], [], [], TIMEOUT)[0], seen
            seen += os.read(terminal, 4096)
        return found[1].decode().split(",")[:-1]

    try:
        enter(f"PS1=rea'dy>'; {setup}; pixfuse() {{ printf '{{''{{'; printf %s, \"$@\"; echo '}}''}}'; }}; pixfuse")
        return [enter(f"pixfuse {line}\t") for line in lines]
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
        os.close(other_end)


def ask_fish(script, lines):
    program = 'source $argv[1]; for line in $argv[2..]; complete -C "pixfuse $line"; echo END; end'
    printed = output_of("fish", "--no-config", "-c", program, "--", script, *lines, env={"HOME": os.getcwd()})
    results = []
    for line, offers in zip(lines, printed.split("END\n"), strict=False):
        words = shlex.split(line + "'" * (line.count("'") % 2))
        # fish also offers words that merely contain the letters, but takes one that starts with them.
        fitting = [offer.split("\t")[0] for offer in offers.splitlines() if offer.startswith(words[-1])]
        results.append(words[:-1] + fitting if len(fitting) == 1 else words)
    return results


@pytest.fixture(params=SHELLS)
def complete(request, prefix, tmp_path, monkeypatch):
    """A call that checks, for a dictionary of unfinished command lines, what Tab makes of each."""
    shell = request.param
    need(shell)
    monkeypatch.chdir(tmp_path)
    for name in ("photo.png", "steps.txt"):
        (tmp_path / name).touch()

    def check(expected):
        if shell == "bash":
            setup = f"source {shlex.quote(str(find(prefix, 'completions/pixfuse')))}"
            results = type_into(["bash", "--norc", "-i"], setup, expected)
        elif shell == "zsh":
            setup = f"fpath+=({shlex.quote(str(find(prefix, '_pixfuse').parent))}); autoload compinit; compinit -uD"
            results = type_into(["zsh", "-fi", "+m"], setup, expected)
        else:
            results = ask_fish(find(prefix, "pixfuse.fish"), list(expected))
        assert dict(zip(expected, results, strict=True)) == {line: shlex.split(to) for line, to in expected.items()}

    return check


def shortened(before, names):
    """Each name without its last letter, unless that would fit another too."""
    return {
        f"{before} {name[:-1]}": f"{before} {name}"
        for name in names
        if sum(other.startswith(name[:-1]) for other in names) == 1
    }


def test_tab_completes_every_command_option_and_stage(prefix, complete):
    expected = shortened("", commands(prefix)) | shortened("ops", [stage["name"] for stage in stages(prefix)])
    for command in commands(prefix):
        expected |= shortened(command, options(prefix, command))
    complete(expected)


def test_tab_knows_what_goes_where(complete):
    complete(
        {
            "--vers": "--version",
            "help expl": "help explain",
            "run gaus": "run gaussian",
            "run 'gray | gaus": "run 'gray | gaussian'",
            "run 'sub (gaus": "run 'sub (gaussian'",
            "run @ste": "run @steps.txt",
            "run --device cuda:0 --time gaus": "run --device cuda:0 --time gaussian",
            "run --set s=2 --set t=3 gaus": "run --set s=2 --set t=3 gaussian",
            "run --threads=2 gaus": "run --threads=2 gaussian",
            "run invert pho": "run invert photo.png",
            "run '' pho": "run '' photo.png",
            "run invert gaus": "run invert gaus",
            "run -o pho": "run -o photo.png",
            "run --output=pho": "run --output=photo.png",
            "run --device op": "run --device opencl",
            "run --format=we": "run --format=webp",
            "run --threads pho": "run --threads pho",
            "info pho": "info photo.png",
            "info --qual": "info --qual",
            "devices pho": "devices pho",
        }
    )


def test_the_values_on_offer_are_those_in_the_help(prefix):
    script = find(prefix, "completions/pixfuse").read_text()
    offered = dict(re.findall(r"(--\w+)\) values='([a-z].*)'", script))
    assert offered.keys() >= {"--compression", "--device", "--format", "--keep", "--type"}
    said = "".join(ask(prefix, command, "--help") for command in commands(prefix))
    for option, values in offered.items():
        described = re.search(rf"^ +{option} \S+ +(.*)", said, re.MULTILINE)[1]
        named = set(re.findall(r"\b[a-z]\w*", described)) - set(FILLER.split())
        assert set(values.split()) == named, f"the help and the choices of {option} differ in cli/commands.c"

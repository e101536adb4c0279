"""A student is given only the sheet's text. Their answers must be the key's."""

import re
import shlex
from copy import deepcopy
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from qtui import Run, save_run

pytestmark = pytest.mark.usefixtures("interpreted")


class Page(HTMLParser):
    """A page as a reader sees it: its words, and its tables by their first heading."""

    def __init__(self, path):
        super().__init__()
        self.text, self.tags, self._tables, self._cell = "", set(), [], None
        source = path.read_text(encoding="utf-8")
        markdown = MarkdownIt().enable(["table", "strikethrough"])
        self.feed(markdown.render(source) if path.suffix == ".md" else source)
        self.tables = {
            header[0]: [dict(zip(header, row, strict=True)) for row in rows]
            for header, *rows in self._tables
        }

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "table":
            self._tables.append([])
        elif tag == "tr":
            self._tables[-1].append([])
        elif tag in ("td", "th"):
            self._cell = ""

    def handle_endtag(self, tag):
        if tag in ("td", "th"):
            self._tables[-1][-1].append(self._cell)

    def handle_data(self, data):
        self.text += data
        self._cell = (self._cell or "") + data


def value(text):
    return float(text.replace("−", "-"))


def stated(pattern, text):
    return found[1] if (found := re.search(pattern, text)) else None


NUMBER = r"(−?\d+(?:\.\d+)?(?:e−?\d+)?)"


def solve_updates(sheet):
    """Do what the sheet says, with no knowledge of qtui."""
    tables = {
        name: {
            row[name]: {a: value(v) for a, v in row.items() if a != name and v != "·"}
            for row in rows
        }
        for name, rows in sheet.tables.items()
        if name.startswith("Q")
    }
    gamma, formula = value(stated(f"γ = {NUMBER}", sheet.text)), stated("target = (.*)", sheet.text)
    best = min if "lower is better" in sheet.text else max
    earlier = {}
    for row in sheet.tables["no."]:
        earlier[row["no."]] = deepcopy(tables)
        given, own = row.get("given", ""), stated("(Q.) learns", row.get("given", "")) or "Q"
        q, rewards = tables[own][row["s"]], row.get("r") or row["c"]
        if rewards != "same":
            if total := stated(f"sum of {NUMBER}", rewards):
                target, span = value(total), int(stated(r"n = (\d+)", rewards))
            else:
                listed = list(map(value, rewards.split(", ")))
                target, span = sum(r * gamma**k for k, r in enumerate(listed)), len(listed)
            if not row["s′"].endswith("(end)"):
                ahead = earlier[stated(r"before row (\d+)", given) or row["no."]][own][row["s′"]]
                if "a*" in formula:
                    pick = stated(r"a\* = (.*), which", given) or best(ahead, key=ahead.get)
                    next_value = tables["Q₂" if own == "Q₁" else "Q₁"][row["s′"]][pick]
                elif "π" in formula:
                    chances = (each.rsplit(" ", 1) for each in stated("π: (.*)", given).split(", "))
                    next_value = sum(value(chance) * ahead[action] for action, chance in chances)
                else:
                    next_value = ahead[row["a′"]] if "a′" in formula else best(ahead.values())
                target += gamma**span * next_value
            td_error = target - q[row["a"]]
        alpha = value(stated(f"α = {NUMBER}", given) or stated(f"α = {NUMBER}", sheet.text))
        before = q[row["a"]]
        q[row["a"]] += alpha * td_error * value(stated(f"e = {NUMBER}", given) or "1")
        assert q[row["a"]] != before
        yield from (target, q[row["a"]])


def solve_boundaries(sheet):
    rows = {row["state"]: set(list(row.values())[1:-1]) for row in sheet.tables["state"]}
    found = {s: 1 for s, ahead in rows.items() if any(a.endswith("(goal)") for a in ahead)}
    for k in range(1, len(rows)):
        ring = {s for s in found if found[s] == k}
        found = {s: k + 1 for s, ahead in rows.items() if ahead & ring} | found
    return [str(found.get(state, "stranded")) for state in rows]


def answers(key):
    return [value(row[name]) for row in key.tables["no."] for name in ("target", "new Q(s,a)")]


@pytest.fixture
def pages(command, tmp_path):
    def make(words, *more, suffix=".md"):
        sheet, key = tmp_path / f"sheet{suffix}", tmp_path / f"key{suffix}"
        status, _, err = command(f"worksheet {words}", *more, "--output", sheet, "--key", key)
        assert (status, err) == (0, "")
        return Page(sheet), Page(key)

    return make


@pytest.mark.parametrize("suffix", [".md", ".html"])
def test_the_seminars_answers_are_in_the_key_and_not_on_the_sheet(pages, suffix):
    sheet, key = pages("seminar --steps 2", suffix=suffix)
    assert answers(key) == [6.6, 4.3, 4.7, 4.35] == pytest.approx(list(solve_updates(sheet)))
    assert "2 + 0.5 × (6.6 − 2) = 4.3" in key.text
    assert not any(answer in sheet.text for answer in ("6.6", "4.3", "4.7"))


@pytest.mark.parametrize(
    "words",
    [
        "lake --seed 1",
        "windy --algo sarsa --after 500 --gamma 0.9",
        "maze --algo expected-sarsa --after 200",
        "max-bias --algo double-q --after 50",
        "cliff --algo double-q",
        "maze --algo n-step-sarsa --gamma 0.9",
        "cliff --algo monte-carlo --max-steps 40 --gamma 0.95",
        "blackjack --after 1000",
        "maze --algo sarsa-lambda --traces accumulating --after 30",
        "random-walk --algo q-lambda",
        "dyna-maze --algo dyna-q",
        "cliff --algo dyna-q-plus",
        "cliff --algo prioritized-sweeping",
        "noisy-grid --after 300",
        "paper-1 --init probed",
    ],
)
def test_a_sheet_can_be_solved_from_its_text_alone(pages, words):
    sheet, key = pages(f"{words} --steps 20")
    assert len(answers(key)) == 40
    assert list(solve_updates(sheet)) == pytest.approx(answers(key), rel=1e-3, abs=1e-4)


def test_a_users_target_is_printed_as_the_rule(pages, tmp_path):
    code = "return reward + gamma * min(next_values)"
    (tmp_path / "low.py").write_text(f"def target(reward, gamma, next_values):\n    {code}\n")
    sheet, key = pages("seminar --steps 1 --algo", tmp_path / "low.py")
    assert code in sheet.text and sheet.tables["no."][0]["r"] == "3"
    assert answers(key) == [3 + 0.9 * 1, 2.95]


def test_a_world_of_costs_is_solved_in_costs(pages, rough):
    sheet, key = pages("--steps 15 --alpha-decay 0.7", rough, suffix=".html")
    assert list(solve_updates(sheet)) == pytest.approx(answers(key), rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("world", ["maze", "lake --seed 2", "paper-2", "bridge"])
def test_the_boundaries_follow_from_the_printed_model(pages, world):
    sheet, key = pages(f"{world} --init boundaries --steps 0")
    assert solve_boundaries(sheet) == [row["boundary"] for row in key.tables["state"]]


def test_each_seed_gives_another_sheet_and_the_same_one_again(pages, tmp_path):
    (run := Run("cliff")).goto(100)
    save_run(run, saved := tmp_path / "run.qtui")
    for world in ("maze", saved):
        first, second, again = (pages(f"--seed {n}", world)[0].tables for n in (1, 2, 1))
        assert first == again and first["no."] != second["no."]


@pytest.mark.parametrize("suffix", [".md", ".html"])
def test_names_stay_text(pages, tmp_path, suffix):
    state, action = "<script>x</script> | *a* [b](c)", r"`d` \ &amp; ~~e~~"
    (world := tmp_path / "<i>.toml").write_text(
        f"summary = '1. # <img src=x>'\n[states.'{state}']\n"
        f"'{action}' = {{ to = 'out', reward = 1 }}\n[states.out]"
    )
    for page in pages("--steps 1", world, suffix=suffix):
        assert not page.tags & {"script", "img", "i", "em", "a", "code", "s", "ol"}
        assert [page.tables["no."][0][name] for name in "sa"] == [state, action]


def test_a_table_that_never_changes_is_refused(command, tmp_path, monkeypatch):
    monkeypatch.setattr("qtui.tui.worksheet.updates.MOST_SEARCHED", 100)
    words = "worksheet cliff --init boundaries --epsilon 0 --output"
    status, _, err = command(words, tmp_path / "sheet.md")
    assert status == 2 and "changed no value" in err and not list(tmp_path.iterdir())


def test_the_key_never_takes_the_place_of_a_sheet(command, tmp_path):
    sheet, other = tmp_path / "a.md", tmp_path / "b.md"
    assert "a file each" in command("worksheet cliff --output", sheet, "--key", sheet).err
    assert command("worksheet cliff --output", sheet).status == 0
    assert "--force" in command("worksheet cliff --output", other, "--key", sheet).err


def solve_backups(sheet):
    """Do what a sheet on planning says, with no knowledge of qtui."""
    gamma = value(stated(f"γ = {NUMBER}", sheet.text))
    values = {row["V of"]: value(row["value"]) for row in sheet.tables["V of"]}
    sweep, best = None, min if "lower is better" in sheet.text else max
    for row in sheet.tables["no."]:
        if row["sweep"] != sweep:
            sweep, read = row["sweep"], values if "newest" in sheet.text else dict(values)
        moves, q = [move for move in sheet.tables["s"] if move["s"] == row["s"]], {}
        for move in moves:
            outcomes = re.findall(f"{NUMBER} → (.*?), . = {NUMBER}", list(move.values())[-1])
            ahead = ((value(p), value(r), 0 if "(end)" in s else read[s]) for p, s, r in outcomes)
            q[move["a"]] = sum(p * (r + gamma * v) for p, r, v in ahead)
        if "new action" in row:
            yield best(q, key=q.get)
            continue
        mean = sum(value(move.get("π", "0")) * q[move["a"]] for move in moves)
        values[row["s"]] = mean if "π" in moves[0] else best(q.values())
        yield values[row["s"]]


@pytest.mark.parametrize(
    "words",
    [
        "four-by-three --algo value-iteration --gamma 0.9",
        "lake --algo value-iteration --after 3 --sweep in-place",
        "paper-1 --algo value-iteration --after 2",
        "four-by-four --algo policy-evaluation --after 2",
        "bridge --algo policy-iteration --policy 'right; random' --sweep in-place",
    ],
)
def test_a_planning_sheet_can_be_solved_from_its_text_alone(pages, words):
    sheet, key = pages("--steps 20", *shlex.split(words))
    keyed = [value(row["new V(s)"]) for row in key.tables["no."]]
    assert len(keyed) == 20
    assert list(solve_backups(sheet)) == pytest.approx(keyed, rel=1e-3, abs=1e-5)


def test_the_second_sweep_of_figure_4_1(pages):
    sheet, _ = pages("four-by-four --algo policy-evaluation --after 1 --steps 4", suffix=".html")
    assert list(solve_backups(sheet)) == [-1.75, -2, -2, -1.75] and "1.75" not in sheet.text


def test_an_improvement_asks_for_actions(pages):
    sheet, key = pages("four-by-four --algo policy-iteration --after 173 --steps 3")
    keyed = [row["new action"] for row in key.tables["no."]]
    assert list(solve_backups(sheet)) == keyed == ["left", "left", "down"]


def test_no_boundary_is_asked_for_that_a_starting_value_shows(pages):
    sheet, _ = pages("maze --steps 6")
    asked = {row["state"] for row in sheet.tables["state"] if not row["boundary"].strip("_")}
    assert len(asked) > 12 and not asked & {row["Q"] for row in sheet.tables["Q"]}


@pytest.mark.parametrize("algo", ["n-step-sarsa", "monte-carlo"])
def test_no_row_states_an_answer_that_is_asked_for(pages, algo):
    sheet, key = pages(f"cliff --algo {algo} --max-steps 12 --gamma 0.9 --steps 60")
    stated_ = {
        n for row in sheet.tables["no."] for n in re.findall(f"= {NUMBER}", row.get("given", ""))
    }
    for row, keyed in zip(sheet.tables["no."], key.tables["no."], strict=True):
        assert keyed["new Q(s,a)"] not in stated_
        assert row["target"] == keyed["target"] or f"sum of {keyed['target']}" not in row["r"]


def test_the_seminars_sheet_is_titled_by_its_subject_and_says_whose_numbers_it_has(pages):
    sheet, _ = pages("seminar --seed 77")
    assert sheet.text.splitlines()[0] == "Q-learning in seminar" and "version 77" in sheet.text
    assert "reward of 3 is the seminar's; all other numbers are ours" in sheet.text

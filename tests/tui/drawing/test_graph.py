"""Worlds with no grid."""

from pathlib import Path


def test_the_seminar_is_a_row_of_states(app):
    assert app("seminar").pane("grid")[2] == "[s1]──a2 +3─▸(s2)──a3 +2─▸(s3)──a5 +4─▸(end)"


def test_many_like_actions_are_one_arrow(app):
    assert "b1…b10" in app("max-bias").pane("grid")[2]


def test_a_label_too_long_for_its_arrow_is_never_cut_into_another_number(app):
    seminar = app("seminar").command("set q s1 a2 -123.4").command("layer actions")
    assert "a2=−123.4" in seminar.text and "(s3)" in seminar.pane("grid")[2]


def test_loops_and_chance_fan_out_from_each_state(app, rough):
    drawn = app(str(rough), size=(120, 40))
    assert drawn.pane("grid")[1:4] == [
        "[hall]",
        "├─ walk +1.25 ─▸ (yard) 60 % [hall] 30 % (shed) 10 %",  # 0.6 × 1 + 0.3 × 2 + 0.1 × 0.5
        "╰─ wait +0.25 ─▸ [hall]",
    ]
    assert drawn.click(*drawn.find("(shed)")).row("grid", "<shed>")


def test_of_many_states_the_agents_and_those_it_leads_to_are_drawn(app):
    states = (
        f'[states.n{n}]\nstay = {{ to = "n{n}" }}\ngo = {{ to = "n{n + 1}" }}' for n in range(300)
    )
    Path("chain.toml").write_text("\n".join(['start = "n200"', *states, "[states.n300]"]))
    chain = app("chain.toml")
    assert [line.split()[0] for line in chain.pane("grid")[1:7:3]] == ["[n200]", "(n201)"]
    assert chain.command("pick n300").pane("grid")[1] == "<n300> an end"

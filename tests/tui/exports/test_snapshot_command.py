def test_a_snapshot_is_of_the_screen_before_the_next_key(app, command, folder):
    ui = app("seminar")
    ui.press("space")
    ui.press(*":snapshot my shot.txt", "enter", "space")
    assert ui.step == 2
    ui.close()  # it holds standard output
    command("snapshot seminar --goto 1 --size 80x23 --output same.txt")
    assert (folder / "my shot.txt").read_text("utf-8") == (folder / "same.txt").read_text("utf-8")


def test_a_snapshot_of_one_pane_asks_before_it_replaces_a_users_file(app, folder):
    (folder / "s.txt").write_text("mine")
    ui = app("seminar")
    ui.press("space")
    ui.command("snapshot s.txt update")
    assert "Overwrite" in ui.text and (folder / "s.txt").read_text() == "mine"
    ui.press("y")
    text = (folder / "s.txt").read_text("utf-8")
    assert "3 + 0.9 × 4" in text and "Q-table" not in text and "wrote s.txt" in ui.foot

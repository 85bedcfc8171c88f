"""Rendering and input of the transcript view, the divider and the choice list."""

from rich.cells import cell_len
from support.app import run_app
from textual import events

LONG_STORY = (
    "Start.\n+ [Read] ->long\n=== long ===\n"
    + "".join(
        f"Paragraph {number} goes on for long enough that it has to be wrapped at any width used here.\n"
        for number in range(30)
    )
    + "+ [Again] -> long"
)


async def test_transcript_dims_earlier_turns_and_shows_selected_choice(tmp_path):
    async with run_app(tmp_path) as driver:
        await driver.press_keys("3")
        assert driver.get_text("TranscriptView").split("\n")[1:] == [
            "You stand in the hall, with 1 gold.",
            "",
            "› Go down",
            "",
            "The cellar smells of apples.",
        ]
        assert driver.get_style("You stand").color != driver.get_style("The cellar smells").color
        assert "The Cellar  by Nobody" in driver.get_text("TitleBar")


async def test_keyboard_and_mouse_select_choices(tmp_path):
    async with run_app(tmp_path) as driver:
        await driver.press_keys("down down up enter 9")
        await driver.click_text("Go down", "ChoiceList")
        assert [turn.choice.text for turn in driver.game.turns[1:]] == ["Take the rope", "Go down"]


async def test_long_turn_opens_at_start_and_scrolls_to_end(tmp_path):
    async with run_app(tmp_path, LONG_STORY, size=(200, 30)) as driver:
        await driver.press_keys("1")
        assert driver.get_text("TranscriptView").startswith("› Read\n\nParagraph 0 ")
        assert max(map(len, driver.get_text("TranscriptView").split("\n"))) <= 72
        assert "more" in driver.get_text("Divider")
        await driver.click_text("more", "Divider")
        await driver.press_keys("space pagedown space")
        assert "Paragraph 29" in driver.get_text("TranscriptView")
        assert "more" not in driver.get_text("Divider")
        for _ in range(40):
            driver.app.screen.query_one("TranscriptView").post_message(
                events.MouseScrollUp(None, 1, 1, 0, 0, 0, 0, 0, 0)
            )
        await driver.wait_for_text("Start.")


async def test_resize_rewraps_and_preserves_scroll_position(tmp_path):
    async with run_app(tmp_path, LONG_STORY) as driver:
        await driver.press_keys("1 space")
        initial_text = driver.get_text("TranscriptView")
        await driver.pilot.resize_terminal(60, 20)
        await driver.wait_for_render()
        assert driver.get_text("TranscriptView").split()[:3] == initial_text.split()[:3]
        assert max(map(len, driver.get_text("TranscriptView").split("\n"))) <= 32
        await driver.pilot.resize_terminal(100, 30)
        await driver.wait_for_render()
        assert driver.get_text("TranscriptView") == initial_text


async def test_screen_renders_at_extreme_sizes(tmp_path):
    async with run_app(tmp_path, LONG_STORY) as driver:
        await driver.press_keys("1 v")
        for size in [(1, 1), (30, 4), (26, 10), (100, 30)]:
            await driver.pilot.resize_terminal(*size)
            await driver.press_keys("space")
        assert "Paragraph" in driver.get_text("TranscriptView")


async def test_wide_characters_align_to_cells(tmp_path):
    source = "灯台の光が見える。" * 12 + " 🕯️👩‍🔬" * 30 + "\n+ [" + "灯" * 60 + "] -> END"
    async with run_app(tmp_path, source) as driver:
        assert {cell_len(row.text) for row in driver.get_rows()} == {100}
        assert (
            driver.get_text("TranscriptView").count("灯台")
            + driver.get_text("TranscriptView").count("灯\n台")
            == 12
        )
        assert driver.get_text("TranscriptView").count("👩‍🔬") == 30
        assert driver.get_text("ChoiceList").count("灯") == 60


async def test_choice_list_wraps_labels_and_scrolls_past_nine_items(tmp_path):
    source = (
        "Pick.\n* ["
        + "very " * 20
        + "long] -> END\n"
        + "".join(f"* [Door {n}] -> END\n" for n in range(2, 15))
    )
    async with run_app(tmp_path, source) as driver:
        assert driver.get_text("ChoiceList").split("\n")[1].startswith("      very")
        assert "Door 9" in driver.get_text("ChoiceList")
        assert "Door 10" not in driver.get_text("ChoiceList")
        await driver.press_keys("down " * 13)
        await driver.click_text("Door 14")
        assert driver.game.turn.choice.text == "Door 14"


async def test_picker_filters_choices_by_number_or_text(tmp_path):
    source = "- (top) Pick.\n" + "".join(f"+ [Pay {300 - n} gold] -> top\n" for n in range(300))
    async with run_app(tmp_path, source) as driver:
        assert "0 picks from all 300 choices" in driver.get_text("Divider")
        await driver.press_keys("0 2 5 0 enter 0 y space 7 space g enter")
        assert [turn.choice.text for turn in driver.game.turns[1:]] == ["Pay 51 gold", "Pay 7 gold"]


async def test_selection_is_copied_as_unwrapped_paragraphs(tmp_path):
    async with run_app(tmp_path, LONG_STORY) as driver:
        await driver.press_keys("1")
        x, y = driver.find_text_offset("Paragraph 1 ")
        await driver.pilot.mouse_down(offset=driver.find_text_offset("0 goes"))
        await driver.pilot.hover(offset=(x + 8, y))
        await driver.pilot.mouse_up(offset=(x + 8, y))
        assert driver.get_style("0 goes").reverse
        await driver.press_keys("ctrl+c")
        assert driver.app.clipboard == LONG_STORY.split("\n")[3].removeprefix("Paragraph ") + "\n\nParagraph"


async def test_search_moves_marker_to_each_match(tmp_path):
    async with run_app(tmp_path) as driver:
        await driver.press_keys("3 1 3 1 slash A P P L E enter")
        assert driver.game.marked_turn == 3
        assert [
            segment.text
            for row in driver.get_rows("TranscriptView")
            for segment in row
            if segment.style.reverse
        ] == ["apple"]
        await driver.press_keys("escape n")
        assert driver.game.marked_turn == 1
        await driver.press_keys("N")
        assert driver.game.marked_turn == 3
        await driver.press_keys("slash")
        await driver.submit_input("[/pears]")
        assert "“[/pears]” is not in the story" in driver.get_text()


async def test_ending_lists_rewind_and_restart_actions(tmp_path):
    async with run_app(tmp_path) as driver:
        await driver.press_keys("3 2 1 enter")
        assert driver.game.marked_turn == 2
        assert "The end" in driver.get_text("Divider")
        await driver.click_text("Rewind, and")
        assert driver.game.marked_turn == 1
        await driver.press_keys("end")
        await driver.click_text("Restart from")
        assert (driver.game.last_turn, driver.game.turn.place) == (3, "hall")


async def test_errors_and_warnings_render_inline(tmp_path):
    source = "EXTERNAL roll()\nVAR zero = 0\nYou rolled {roll()}.\n+ [Divide] Before.\n{1 / zero}\n-> END"
    async with run_app(tmp_path, source) as driver:
        assert "external function" in driver.get_text("TranscriptView")
        await driver.press_keys("1")
        assert "▌ The story stopped" in driver.get_text("TranscriptView")
        await driver.press_keys("left")
        assert "Divide" in driver.get_text("ChoiceList")


async def test_html_and_unity_markup_render_as_styles(tmp_path):
    source = """
        <h2>One</h2>
        <i>no</i> <b>NO</b> <color=red>ruby</color> <color=black>jet</color><br>Fish &amp; *sighs*
        <grins> 3 < 4
        A door. # image: door.png # mood
        + [Go <i>onward</i>] -> END
    """
    async with run_app(tmp_path, source) as driver:
        assert driver.get_text("TranscriptView").split("\n")[1:] == [
            "One",
            "",
            "no NO ruby jet",
            "Fish & *sighs*",
            "",
            "<grins> 3 < 4",
            "",
            "[Image: door.png]",
            "",
            "A door.",
        ]
        assert driver.get_style("no", "TranscriptView").italic and driver.get_style("onward").italic
        assert driver.get_style("NO").bold and driver.get_style("One").bold
        ruby, jet = (driver.get_style(word).color.triplet for word in ("ruby", "jet"))
        assert ruby.red == 255 > ruby.green
        assert min(jet) > 100, "black must be legible on a dark background"
        await driver.press_keys("t")
        assert driver.get_text("TranscriptView").endswith("A door.\n# image: door.png # mood")


async def test_clear_and_restart_tags_preserve_history(tmp_path):
    source = "First.\n+ [On]\n- Second. # Clear\n+ [Again]\n- # restart\n-> END"
    async with run_app(tmp_path, source) as driver:
        await driver.press_keys("1")
        assert driver.get_text("TranscriptView").strip() == "Second."
        await driver.press_keys("pageup")
        assert "First." in driver.get_text("TranscriptView")
        await driver.press_keys("1")
        assert driver.get_text("TranscriptView").endswith("The story begins again\n\nFirst.")
        assert "← shows how it ended" in driver.get_text("NotificationBar")
        await driver.press_keys("left left 1")
        assert (driver.game.marked_turn, driver.game.last_turn) == (3, 3)


async def test_textual_markup_and_control_characters_render_literally(tmp_path):
    raw_text, expected_text = "\\[/b\\]\\[@click=app.quit\\]\x7f\x9b", "[/b][@click=app.quit]␡\\x9b"
    source = f"""
        # title: {raw_text}
        VAR note = "{raw_text}"
        - (top) {raw_text} # {raw_text}
        + [{raw_text}] -> top
    """
    async with run_app(tmp_path, source, size=(140, 40)) as driver:
        await driver.press_keys("1 v t")
        for selector in ("TitleBar", "TranscriptView", "ChoiceList", "RewindPane", "VariablesPane"):
            assert expected_text in driver.get_text(selector)
        await driver.press_keys("s")
        await driver.submit_input("[/b]\x1b")
        await driver.wait_for_text("Saved as “[/b]␛”")
        for keys in ("l", "d", "escape escape e enter"):
            await driver.press_keys(keys)
            assert "[/b]" in driver.get_text(".box")
            assert driver.get_text().replace("\n", "").isprintable()

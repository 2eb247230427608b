"""The app as people use it: Chromium, `inkdigit app`, and a real server."""

import csv
import re
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

from playwright.sync_api import expect

from inkdigit import Model
from inkdigit.reading import Template
from tests.app import paper
from tests.app.handwriting import draw, on_screen, strokes_of
from tests.app.running import AppProcess
from tests.server.material import as_csv, as_zip, digits
from tests.server.running import wait_until

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
SCREENS = {"/": "手写", "/review": "核对", "/forms": "表单", "/train": "训练", "/models": "模型"}


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def go_to(page, screen):
    page.get_by_role("link", name=screen).click()
    expect(page).to_have_title(f"{screen} · inkdigit")


def choose(page, label, *options):
    page.get_by_role("combobox", name=label).click()
    for option in options:
        page.get_by_role("option", name=option, exact=True).click()
    page.keyboard.press("Escape")
    expect(page.get_by_role("listbox")).to_be_hidden()


def give(page, name, *files):
    with page.expect_file_chooser() as chooser:
        button(page, name).click()
    chooser.value.set_files(files)


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def downloaded(page, target):
    with page.expect_download() as download:
        target.click()
    return download.value.path()


def drag_over(page, box):
    expect(page.locator(".sheet.marking")).to_be_visible()
    frame = page.locator(".sheet").bounding_box()
    x, y, width, height = (side * frame["width"] / paper.SIZE[0] for side in box)
    page.mouse.move(frame["x"] + x, frame["y"] + y)
    page.mouse.down()
    page.mouse.move(frame["x"] + x + width, frame["y"] + y + height)
    page.mouse.up()


def write_and_correct(page, text, truth):
    button(page, "Clear").click()
    draw(page, text)
    expect(page.get_by_test_id("answer")).to_have_text(text)
    page.get_by_label("Wrong?").fill(truth)
    button(page, f"That was {truth}").click()
    expect(page.get_by_text(f"Kept as {truth}.")).to_be_visible()


def test_draw_train_correct_stop_the_server_and_draw_again(visit, server, tmp_path):
    with AppProcess(tmp_path / "app", "--server", server.url) as app:
        page = visit(app)
        write_and_correct(page, "427", "421")

        go_to(page, "Train")
        expect(page.get_by_text("60,000 samples in 10 classes")).to_be_visible()
        choose(page, "Recipe", "mlp")
        page.get_by_text("Change the recipe").click()
        page.get_by_label("Hidden layers").fill("32")
        page.get_by_label("Epochs").fill("1")
        page.get_by_label("Model name").fill("mine")
        button(page, "Start training").click()
        expect(page.get_by_test_id("state")).to_have_text("Done")
        expect(page.get_by_test_id("test-accuracy")).to_have_text(re.compile(r"^9\d\.\d\d%"))
        cell = page.get_by_role("button", name="4 read as 9")
        count = int(cell.inner_text())
        cell.click()
        expect(page.get_by_role("dialog").get_by_role("img")).to_have_count(min(count, 48))
        page.keyboard.press("Escape")

        go_to(page, "Draw")
        choose(page, "Compare with", "mine")
        button(page, "Clear").click()
        draw(page, "3")
        expect(page.get_by_test_id("compared")).to_have_text(re.compile(r"^mine.*%3$"))

        server.kill()
        expect(page.get_by_text("The server cannot be reached")).to_be_visible()
        write_and_correct(page, "70", "10")
        expect(page.get_by_text("waiting to be sent: 1")).to_be_visible()
        server.start()
        expect(page.get_by_text("The server cannot be reached")).to_be_hidden()
        with server.client(tmp_path / "cache") as client:
            assert sorted(each.text for each in client.corrections()) == ["10", "421"]
            assert client.model_info("mine").weights == 785 * 32 + 33 * 10


def test_a_stroke_goes_on_when_something_else_takes_the_focus(visit, app):
    page = visit(app)
    ((first, second, *rest),) = on_screen(page, strokes_of("3"))
    page.mouse.move(*first)
    page.mouse.down()
    page.mouse.move(*second)
    page.locator(".pad").blur()
    for point in rest:
        page.mouse.move(*point)
    page.mouse.up()
    expect(page.get_by_test_id("answer")).to_have_text("3")


def test_the_pad_undoes_keeps_its_drawing_and_works_by_keyboard(visit, app):
    page = visit(app)
    answer = page.get_by_test_id("answer")
    draw(page, "72")
    expect(answer).to_have_text("72")
    page.keyboard.press("Control+z")
    expect(answer).to_have_text("7")
    page.reload()
    expect(answer).to_have_text("7")
    page.get_by_text("Inside the network").click()
    expect(page.locator(".layers").get_by_role("img", name="conv").first).to_be_visible()
    page.keyboard.press("Delete")
    expect(answer).to_have_text("The answer appears here")
    page.locator(".pad").focus()
    for key in ["Space", *["ArrowRight"] * 5, *["ArrowDown"] * 8, "Space"]:
        page.keyboard.press(key)
    expect(answer).to_have_text("7")


def test_a_stylus_draws_and_the_palm_that_landed_before_it_does_not(visit, app):
    page = visit(app)
    send = page.context.new_cdp_session(page).send
    (palm,), (first, *rest) = on_screen(page, [[[150, 150]], *strokes_of("2")])
    send(
        "Input.dispatchTouchEvent",
        {"type": "touchStart", "touchPoints": [dict(zip("xy", palm, strict=True))]},
    )
    expect(page.locator(".pad polyline")).to_have_count(1)
    stylus = {"pointerType": "pen", "button": "left", "buttons": 1}
    for kind, (x, y) in [
        ("Pressed", first),
        *(("Moved", at) for at in rest),
        ("Released", rest[-1]),
    ]:
        send("Input.dispatchMouseEvent", {"type": f"mouse{kind}", "x": x, "y": y} | stylus)
    expect(page.get_by_test_id("answer")).to_have_text("2")
    expect(page.locator(".pad polyline")).to_have_count(1)


def test_on_a_phone_in_chinese_a_finger_draws_and_every_screen_fits(visit, app):
    page = visit(app, locale="zh-CN", color_scheme="dark", **PHONE)
    expect(page.locator("body")).to_have_class(re.compile("body--dark"))
    touch = page.context.new_cdp_session(page)
    # Upwards, which is the way that would scroll the page.
    points = on_screen(page, strokes_of("7"))[0][::-1]
    for kind, at in [("Start", points[:1]), *(("Move", [each]) for each in points), ("End", [])]:
        fingers = [{"x": x, "y": y} for x, y in at]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})
    expect(page.get_by_test_id("answer")).to_have_text("7")
    assert page.evaluate("[scrollY, document.body.scrollHeight > innerHeight]") == [0, True]
    for name in reversed(SCREENS.values()):
        go_to(page, name)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    button(page, "切换浅色或深色").click()
    button(page, "English").click()
    expect(page.locator("html")).to_have_attribute("lang", "en-GB")
    expect(page.locator("body")).to_have_class(re.compile("body--light"))


def test_uploads_are_previewed_and_a_job_outlasts_a_reload(visit, app):
    page = visit(app, "/train")
    give(page, "Upload", file("bad.csv", as_csv(digits(30)) + b"7" + b",0" * 783 + b",<i>\n"))
    expect(page.get_by_role("alert")).to_contain_text(re.compile("bad.csv.*31.*<i>"))
    give(page, "Upload", file("pictures.zip", as_zip(digits(60))))
    expect(page.get_by_text("60 samples in 10 classes")).to_be_visible()
    give(page, "Upload", file("rows.csv", as_csv(digits(3000))))
    expect(page.get_by_text("3,000 samples in 10 classes")).to_be_visible()
    expect(page.get_by_test_id("preview").get_by_role("img")).to_have_count(20)
    expect(page.locator("body.sending")).to_have_count(0)
    page.get_by_text("Change the recipe").click()
    page.get_by_label("Epochs").fill("900")
    button(page, "Start training").click()
    expect(page.get_by_test_id("state")).to_have_text("Training")
    page.reload()
    expect(page.get_by_text(re.compile(r"Epoch \d+ of 900"))).to_be_visible()
    button(page, "Cancel").click()
    expect(page.get_by_test_id("state")).to_have_text("Cancelled")
    expect(button(page, "Resume")).to_be_visible()


def test_pictures_that_are_not_square_are_uploaded_with_their_size(visit, app):
    page = visit(app, "/train")
    samples = digits(40)
    narrow = file("narrow.csv", as_csv(replace(samples, images=samples.images[:, :, 2:26])))
    give(page, "Upload", narrow)
    expect(page.get_by_role("alert")).to_contain_text("Give the pictures' size")
    page.get_by_label("Size of the pictures").fill("28x24")
    give(page, "Upload", narrow)
    expect(page.get_by_text("40 samples in 10 classes")).to_be_visible()


def test_trouble_with_a_file_a_setting_or_the_token_is_told_in_chinese(visit, server, tmp_path):
    with AppProcess(tmp_path / "app", "--server", server.url) as app:
        page = visit(app, "/review", locale="zh-CN")
        give(page, "选择文件", file("notes.docx", b"words"))
        expect(page.get_by_text(re.compile("^notes.docx.不是图片"))).to_be_visible()
        expect(page.get_by_text("部分页面有问题")).to_be_visible()

        go_to(page, "训练")
        expect(page.get_by_text("60,000 个样本")).to_be_visible()
        page.get_by_text("调整方案").click()
        page.get_by_label("轮数").fill("5000")
        button(page, "开始训练").click()
        expect(page.get_by_role("alert")).to_contain_text("最多 1,000 轮")

        server.stop()
        expect(page.get_by_text("无法连接服务器")).to_be_visible()
        server.environment["INKDIGIT_TOKEN"] = "another-token"
        server.start()
        expect(page.get_by_text("令牌缺失或有误")).to_be_visible()


def test_models_are_compared_promoted_rolled_back_and_deleted(visit, app, digit_model):
    page = visit(app, "/models")
    give(page, "Upload a model", file("digits (1).safetensors", digit_model.to_bytes()))
    entry = page.locator("[data-model='digits 1']")
    for name in ("digits 1", "default"):
        page.get_by_role("checkbox", name=f"Compare {name}").click()
    expect(page.get_by_test_id("comparison").locator("tr").first).to_have_text("defaultdigits 1")
    copy = Model.from_bytes(downloaded(page, button(entry, "Download")).read_bytes())
    assert copy.metrics == digit_model.metrics
    button(entry, "Promote").click()
    expect(entry.get_by_text("Promoted", exact=True)).to_be_visible()
    go_to(page, "Review")
    expect(page.get_by_text("digits 1 is promoted, and takes any mark")).to_be_visible()
    go_to(page, "Models")
    button(page, "Roll back to default").click()
    expect(page.locator("[data-model=default] .badge")).to_have_text("Promoted")
    delete = button(entry, "Delete").element_handle()
    page.wait_for_timeout(1000)  # the screen reloads after a promotion, and must keep its buttons
    delete.click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(entry).to_have_count(0)


def test_what_is_learnt_is_promoted_only_on_the_owners_word(visit, server, tmp_path, digit_model):
    with server.client(tmp_path / "cache") as owner:
        owner.promote(owner.push(digit_model, "digits").name)
        samples = digits(30)
        for ink, label in zip(samples.images, samples.labels, strict=True):
            owner.correct(255 - ink, label)
        options = ("--server", server.url)
        with AppProcess(tmp_path / "guest", *options, token=server.guest_token) as app:
            page = visit(app, "/models")
            expect(page.get_by_test_id("corrections")).to_have_text("30")
            button(page, "Learn").click()
            figures = re.compile(r"Your corrections\d+%\d+%MNIST9\d\.\d\d%9\d\.\d\d%")
            expect(page.get_by_test_id("lesson")).to_contain_text(figures)
            expect(page.get_by_role("button", name=re.compile("Promote|Delete"))).to_have_count(0)
            page.close()
        assert owner.status().promoted.name == "digits"
        with AppProcess(tmp_path / "owner", *options) as app:
            page = visit(app, "/models")
            page.get_by_text("The latest corrections").click()
            button(page, "Remove this correction").first.click()
            expect(page.get_by_test_id("corrections")).to_have_text("29")
            lesson = page.get_by_test_id("lesson")
            lesson.get_by_role("button", name="Promote").click()
            expect(lesson).to_contain_text("is promoted")
        assert owner.status().promoted.job == owner.jobs()[0].id


def test_a_stack_of_forms_goes_from_a_sample_page_to_a_corrected_sheet(visit, tmp_path):
    with AppProcess(tmp_path / "home") as app:
        page = visit(app, "/forms")
        give(page, "Choose a sample page", paper.as_file("exam.png", paper.cover()))
        for count, (name, box) in enumerate(paper.BOXES.items(), 1):
            drag_over(page, box)
            expect(page.locator("input:focus")).to_have_value(f"Field {count}")
            page.keyboard.type(name)
            expect(page.locator(".box").last).to_have_text(name)
        button(page, "Add a sum").click()
        choose(page, "Parts", "Q1", "Q2")
        choose(page, "Total", "Total")
        button(page, "Save template").click()
        assert len(Template.load(downloaded(page, button(page, "Download"))).sums) == 1

        go_to(page, "Review")
        expect(page.get_by_text("Form: exam")).to_be_visible()
        choose(page, "Layout", "Tables")
        choose(page, "Layout", "Form: exam")
        covers = [paper.cover("12", "30", "42"), paper.cover("21", "23", "47")]
        give(page, "Choose files", paper.as_file("<b>covers.tiff", *covers))
        button(page, "Pages with problems: 1").click()
        expect(page.get_by_text("Total does not add up")).to_be_visible()
        expect(page.get_by_role("heading", name="<b>covers.tiff · 2")).to_be_visible()
        button(page, "Go through them").click()
        field = page.locator("input:focus")
        while (number := field.input_value()) != "47":
            page.keyboard.press("ArrowDown")
            expect(field).not_to_have_value(number)
        wait_until(lambda: field.evaluate("input => input.selectionEnd > input.selectionStart"))
        page.keyboard.type("44")
        page.keyboard.down("Enter")
        expect(page.get_by_text("Total does not add up")).to_be_hidden()
        expect(field).not_to_have_value("44")
        count, number = page.get_by_text("Numbers to check"), field.input_value()
        left = count.inner_text()
        page.keyboard.down("Enter")  # still held, so it must not confirm the next one unseen
        page.keyboard.press("ArrowDown")
        expect(field).not_to_have_value(number)
        expect(count).to_have_text(left)

        app.kill()
        page.close()
        page = visit(app.start(), "/review")
        button(page, "Export").click()
        sheet = downloaded(page, page.get_by_text("CSV")).read_text("utf-8-sig")
        assert [row[1:5] for row in csv.reader(sheet.splitlines())] == [
            ["page", "Q1", "Q2", "Total"],
            ["1", "12", "30", "42"],
            ["2", "21", "23", "44"],
        ]


def test_a_dropped_page_has_a_number_removed_and_added_again(visit, app):
    page = visit(app, "/review")
    content = list(paper.as_file("a.png", paper.lines("12 43 70", "21 34 27"))["buffer"])
    files = page.evaluate_handle(
        """(bytes) => {
            const files = new DataTransfer();
            files.items.add(new File([new Uint8Array(bytes)], "a.png"));
            return files;
        }""",
        content,
    )
    page.locator(".drop").dispatch_event("drop", {"dataTransfer": files})
    cells = page.locator(".cells button")
    expect(cells).to_have_text(["12", "43", "70", "21", "34", "27"])
    cells.last.click()
    expect(page.locator("input:focus")).to_have_value("27")
    page.locator(".box", has_text="43").click()
    expect(page.locator("input:focus")).to_have_value("43")
    page.keyboard.press("Alt+Delete")
    expect(cells).to_have_count(5)
    button(page, "Add a missed number").click()
    drag_over(page, (420, 150, 160, 100))
    expect(page.locator("input:focus")).to_have_value("43")
    page.get_by_label("It says").fill("forty")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Type a number")
    page.get_by_label("It says").fill("48")
    page.keyboard.press("Enter")
    page.locator(".cells .checked").wait_for()
    page.reload()
    expect(cells).to_have_text(["12", "48", "70", "21", "34", "27"])
    button(page, "Start again").click()
    button(page, "Remove all").click()
    expect(page.get_by_text("From paper to spreadsheet")).to_be_visible()


class BlankSite(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()


def test_only_the_apps_own_page_can_connect_to_it(browser, app):
    """A site on another port is the hardest case, since the browser lends it our cookie."""
    connects = """(url) => new Promise((answer) => {
        const socket = new WebSocket(url);
        socket.onopen = () => answer(true);
        socket.onerror = () => answer(false);
    })"""
    socket = app.url.replace("http", "ws") + "/_nicegui_ws/socket.io/?EIO=4&transport=websocket"
    with browser.new_context() as context, HTTPServer(("127.0.0.1", 0), BlankSite) as other:
        Thread(target=other.handle_request, daemon=True).start()
        page = context.new_page()
        assert page.goto(app.url).status == 401
        assert page.goto(app.link).url == f"{app.url}/"
        assert page.evaluate(connects, socket)
        page.goto(f"http://127.0.0.1:{other.server_port}")
        assert not page.evaluate(connects, socket)

import pytest

from inkdigit import InkdigitError, read
from inkdigit.app.model.forms import DraftSum, Forms
from inkdigit.reading import Sum, Template
from tests.app import paper
from tests.server.material import encode


@pytest.fixture
def forms(tmp_path):
    """With the cover's three fields and its sum marked out, but not saved."""
    forms = Forms(tmp_path / "templates")
    forms.begin("exam.png", encode(paper.cover()))
    *parts, total = (forms.draft.add_field(box, "Field") for box in paper.BOXES.values())
    forms.draft.sums.append(DraftSum(parts, total))
    return forms


def test_a_saved_template_reads_a_filled_page(forms):
    forms.draft.fields[2].name = " 总分 "
    forms.save(forms.draft)
    page = read(paper.cover("12", "30", "42"), template=forms.folder / "exam.toml")
    assert (page.fields, page.text) == (("Field 1", "Field 2", "总分"), "12\t30\t42")
    assert (forms.names(), forms.draft) == (["exam"], None)


def test_editing_and_saving_changes_nothing_else(forms):
    forms.save(forms.draft)
    saved = forms.content("exam")
    forms.edit("exam")
    assert not forms.would_replace_another(forms.draft)
    forms.save(forms.draft)
    assert forms.content("exam") == saved


def test_a_template_from_elsewhere_does_not_replace_one_unasked(forms):
    forms.save(forms.draft)
    forms.begin("exam.toml", paper.cover_template().to_bytes())
    assert [field.pattern for field in forms.draft.fields] == ["0..99"] * 3
    assert forms.would_replace_another(forms.draft)


def test_a_removed_field_leaves_its_sums_and_its_name_is_not_given_twice(forms):
    draft = forms.draft
    draft.remove_field(draft.fields[0])
    draft.fields[-1].pattern = "0..10"
    added = draft.add_field(paper.BOXES["Q1"], "Field")
    assert (added.name, added.pattern) == ("Field 4", "0..10")
    forms.save(draft)
    assert Template.from_bytes(forms.content("exam")).sums == (Sum(("Field 2",), "Field 3"),)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda draft: setattr(draft, "name", "../outside"), "Name the template"),
        (lambda draft: setattr(draft, "name", " "), "Name the template"),
        (lambda draft: setattr(draft.fields[0], "pattern", "ten"), "Pattern 'ten'"),
        (lambda draft: setattr(draft.fields[0], "name", "Field 2"), "named twice"),
        (lambda draft: draft.remove_field(draft.fields[2]), "Give each sum"),
        (lambda draft: draft.fields.clear(), "at least one field"),
    ],
)
def test_a_faulty_draft_is_refused_and_kept(forms, spoil, cause):
    spoil(draft := forms.draft)
    with pytest.raises(InkdigitError, match=cause):
        forms.save(draft)
    assert (forms.draft, forms.names()) == (draft, [])

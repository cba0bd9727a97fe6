"""The pure step: what it asks to have read, and when."""

from bot.gate import reads
from tests.gate.cases import FIX, SCOPED, STRAY, Scene, at


def kinds_read(scene):
    return {type(read) for need in scene.reconciled()[1] for read in need.reads}


def test_the_same_inputs_give_the_same_result():
    scene = Scene(SCOPED, files=STRAY, comments=("/checkpoint allow src/search/**",))
    assert scene.reconciled() == scene.reconciled()


def test_nothing_is_asked_for_twice():
    asked = [read for need in Scene(moved=FIX, comments=("/checkpoint retry",)).reconciled()[1] for read in need.reads]
    assert len(asked) == len(set(asked))


def test_ci_and_reviews_are_read_only_once_the_agent_has_finished():
    later = {reads.CiResults, reads.Reviews}
    assert not later & kinds_read(Scene(ending=None))
    assert later <= kinds_read(Scene())


def test_what_the_target_gained_is_read_only_where_overlap_matters():
    assert reads.TargetChanges in kinds_read(Scene(moved=STRAY))
    assert reads.TargetChanges not in kinds_read(Scene(SCOPED, moved=STRAY))


def test_a_running_attempt_is_reconciled_again_by_its_deadline_and_a_settled_one_never():
    assert Scene(ending=None, minute=75).reconciled()[0].next_at == at(76)
    assert Scene().reconciled()[0].next_at is None

"""Records a solved goal, and replays it on fresh pages with no model."""

from catalog import Script
from episode import Outcome, Stage
from fleet import Refused
from goals import parse_goal
from players import Recording, TaskFile
from records import Replay
from unrolling import as_program

# Added to an episode's seed, it gives the seed of the other page.
OTHER_SEED = 1000


def namespace_of(task: str, seed: int) -> str:
    """Many tasks have the same goal, and none may use another's recording."""
    return f"{task}-{seed}"


def replays_of_script(stage: Stage, task: str, seed: int, script: Script, solved: Outcome) -> list[Replay]:
    manual = stage.play(task, seed, as_program(script)) if isinstance(script, TaskFile) else solved
    if cause := save(stage, manual, script, namespace_of(task, seed)):
        return [Replay(it, rewarded=False, claimed=False, cause=cause) for it in seeds_for(seed, script)]
    return [replay(stage, task, seed, it, script) for it in seeds_for(seed, script)]


def replays_of_model(stage: Stage, task: str, seed: int, script: Script) -> list[Replay]:
    replays = []
    for it in seeds_for(seed, script):
        replays.append(replay(stage, task, seed, it, script))
        # The recording may leave as much behind as its model did.
        stage.browser.discard()
    return replays


def seeds_for(seed: int, script: Script) -> list[int]:
    return [seed, seed + OTHER_SEED] if script.has_fixed_steps else [seed]


def save(stage: Stage, manual: Outcome, script: Script, namespace: str) -> str | None:
    """Gives the cause if there is no recording."""
    goal = parse_goal(script.pattern, manual.goal)
    if not goal or not manual.success:
        return "the task file did not solve the goal as a manual task"
    try:
        stage.fleet.save_recording(manual.task, goal.template, namespace)
    except Refused as refusal:
        return str(refusal)
    return None


def replay(stage: Stage, task: str, recorded_seed: int, seed: int, script: Script) -> Replay:
    outcome = stage.play(task, seed, Recording(script.pattern, namespace_of(task, recorded_seed)))
    return Replay(seed, outcome.success, outcome.task["status"] == "succeeded", cause_of(outcome))


def cause_of(outcome: Outcome) -> str | None:
    if outcome.question:
        return f"it asked a question of the kind {outcome.question['kind']}"
    if error := outcome.task.get("error"):
        # The fleet's artifacts go with it.
        return f"{error['code']}: {error['message'].partition('; it is in the artifact')[0]}"
    return None if outcome.success else "it succeeded without the reward"

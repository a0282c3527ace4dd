"""All that the harness does inside a MiniWoB++ page: start an episode, and read its goal and its reward."""

from browser import Tab
from waiting import wait_for
from websockets.exceptions import ConnectionClosed

# The page's own limit of some seconds gives way to the task's `timeout_s`.
DAY_MS = 86_400_000


def start_episode(tab: Tab, seed: int, shows_ending: bool = False) -> str:
    """Gives the goal. The page's own ending is its START cover, which it shows whatever the reward."""
    ending = "core.cover_div.style.display = 'block'" if shows_ending else ""
    wait_for("the page", lambda: tab.evaluate("document.readyState == 'complete' && !!window.core?.cover_div"))
    tab.evaluate(f"""
        Math.seedrandom({seed});
        core.EPISODE_MAX_TIME = {DAY_MS};
        core.startEpisodeReal();
        core.hideDisplay();
        document.getElementById('click-canvas').style.display = 'none';
        // The first reward is the only one. A reload gives no second try.
        core.startEpisode = () => {{ {ending} }};
        core.cover_div.onclick = null;
        window.isSeededEpisode = true;
    """)
    goal = wait_for("the goal", lambda: tab.evaluate("WOB_TASK_READY && core.getUtterance()"))
    # Some pages give the sentence together with its meaning, which nobody is told.
    return str(goal["utterance"] if isinstance(goal, dict) else goal)


def raw_reward(tab: Tab) -> float | None:
    """The reward before the page's discount for time, or None if the page has given none."""
    try:
        reward = tab.evaluate("window.isSeededEpisode && WOB_DONE_GLOBAL ? WOB_RAW_REWARD_GLOBAL : null")
    except ConnectionClosed:  # The task closed the tab.
        return None
    return None if reward is None else float(reward)

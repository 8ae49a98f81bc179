"""Time reqclass beside its peers.

    python benchmarks/against_peers.py [CONTEST ...] [device=... precision=...]

Each side has a process of its own, for its peak memory and so that our allocator settings help no peer.
After a warm-up the sides take turns, and those that wait are suspended.
A peer that is not installed is left out.
"""

import multiprocessing
import os
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path

import psutil

from reqclass.app.terminal import silence_libraries

silence_libraries()

from contests import classifying, few_shot, scoring, start_up, training  # noqa: E402
from contests.turns import TURNS, Stage, macro_f1  # noqa: E402

CONTESTS = {
    "training": training.CONTEST,
    "setfit": few_shot.CONTEST,
    "scoring": scoring.contest("smollm2_135m"),
    "scoring_t5": scoring.contest("flan_t5_base"),
    "classifying": classifying.CONTEST,
    "start_up": start_up.CONTEST,
}
ON_REQUEST = {"scoring_t5"}  # to keep the rest within half an hour


def play(contest, side, stage, pipe):
    """In the side's own process. Its first turn is the warm-up."""
    os.environ["REQCLASS_CACHE"] = tempfile.mkdtemp(dir=stage.folder)
    os.dup2(os.open(stage.folder / "output.txt", os.O_WRONLY | os.O_CREAT | os.O_APPEND), 1)
    for turn in CONTESTS[contest].sides[side].turns(stage):
        pipe.send(turn)
        if not pipe.recv():
            return


class Player:
    def __init__(self, contest, side, stage):
        spawn = multiprocessing.get_context("spawn")
        self._pipe, theirs = spawn.Pipe()
        self._process = spawn.Process(target=play, name=side, args=(contest, side, stage, theirs))
        self._process.start()
        theirs.close()  # so that its death ends our waiting
        self.turns, self.peak = [], 0
        self._await_turn()

    def take_turn(self):
        for each in self._family():
            each.resume()
        self._pipe.send(True)
        self.turns.append(self._await_turn())

    def close(self):
        for each in self._family() if self._process.is_alive() else ():
            each.kill()
        self._process.join()

    def _await_turn(self):
        while not self._pipe.poll(0.05):
            self.peak = max(self.peak, sum(map(resident, self._family())))
        try:
            turn = self._pipe.recv()
        except EOFError:
            self._process.join()
            sys.exit(f"{self._process.name} ended with status {self._process.exitcode}.")
        for each in self._family():
            each.suspend()
        return turn

    def _family(self):
        own = psutil.Process(self._process.pid)
        return [own, *own.children(recursive=True)]


def resident(process):
    try:
        return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0


@contextmanager
def playing(contest, side, stage):
    player = Player(contest, side, stage)
    try:
        yield player
    finally:
        player.close()


def hold(name, stage):
    contest = CONTESTS[name]
    print(f"\n{contest.title}", flush=True)
    contest.prepare(stage)
    present = [side for side, own in contest.sides.items() if find_spec(own.package)]
    with ExitStack() as stack:
        players = {side: stack.enter_context(playing(name, side, stage)) for side in present}
        for _ in range(TURNS):
            for player in players.values():
                player.take_turn()
    seconds = {
        side: sum(turn.seconds for turn in own.turns) / sum(turn.share for turn in own.turns)
        for side, own in players.items()
    }
    print(f"  {'':44} {'seconds':>9} {'ratio':>6} {'peak GB':>8} {'macro-F1':>9}")
    for side, own in contest.sides.items():
        if side not in players:
            print(f"  {side:44} needs the package {own.package}")
            continue
        ratio = f"{seconds[side] / seconds['reqclass']:.2f}" if "reqclass" in seconds else ""
        peak, score = players[side].peak / 1e9, macro_f1(players[side].turns)
        print(f"  {side:44} {seconds[side]:9.2f} {ratio:>6} {peak:8.1f} {score:>9}", flush=True)


def main(arguments):
    settings = [each for each in arguments if "=" in each]
    names = [each for each in arguments if "=" not in each]
    if unknown := set(names) - set(CONTESTS):
        sys.exit(f"There is no contest {min(unknown)}. Choose from: {', '.join(CONTESTS)}.")
    with tempfile.TemporaryDirectory() as folder:
        stage = Stage(Path(folder), settings)
        print(stage.hardware_line())
        for name in names or [each for each in CONTESTS if each not in ON_REQUEST]:
            hold(name, stage)


if __name__ == "__main__":
    main(sys.argv[1:])

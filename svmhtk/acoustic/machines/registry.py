"""The kinds of machine that a model file may hold."""

from svmhtk.acoustic.machines.crammer_singer import CrammerSingerMachine
from svmhtk.acoustic.machines.low_rank import LowRankMachine
from svmhtk.acoustic.machines.one_vs_one import OneVsOneMachine
from svmhtk.acoustic.machines.one_vs_rest import OneVsRestMachine
from svmhtk.acoustic.machines.outside import OutsideMachine
from svmhtk.acoustic.machines.protocol import Machine
from svmhtk.acoustic.machines.prototypes import PrototypeMachine

MACHINE_KINDS: dict[str, type[Machine]] = {
    OneVsOneMachine.type: OneVsOneMachine,
    OneVsRestMachine.type: OneVsRestMachine,
    CrammerSingerMachine.type: CrammerSingerMachine,
    PrototypeMachine.type: PrototypeMachine,
    LowRankMachine.type: LowRankMachine,
    OutsideMachine.type: OutsideMachine,
}

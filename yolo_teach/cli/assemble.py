"""`assemble`: the learner's answers, as one program that trains a detector."""

from argparse import Namespace
from pathlib import Path

from ..errors import InputError
from ..lessons.assembling import assemble
from ..system.files import write_text


def run(options: Namespace) -> int:
    out = Path(options.out).expanduser()
    assembly = assemble(Path(options.folder).expanduser())
    if out.exists() and out.read_bytes() != assembly.text.encode():
        raise InputError(f"{out} exists, and you may have worked on it; delete it first, or name another file")
    write_text(out, assembly.text)
    print(f"Wrote {out}. Of its {len(assembly.own) + len(assembly.missing)} exercises, {len(assembly.own)} are yours.")
    for name, why in assembly.missing.items():
        print(f"  {name} is the solution: {why}")
    print(f"Next: python {out} --data shapes --out shapes.safetensors")
    return 0

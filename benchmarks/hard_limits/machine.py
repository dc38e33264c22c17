"""Tries the limits that the kernel holds, in a virtual machine with systemd and cgroups of version 2.

    sudo apt install qemu-system-x86 busybox-static cpio systemd bubblewrap
    apt download linux-image-6.1.0-NN-amd64 && dpkg -x linux-image-*.deb kernel
    python benchmarks/hard_limits/machine.py kernel [UNIT ...]

Run it from a virtual environment that was made with /usr/bin/python3. The guest has no network and no
disk, and only reads this machine's /usr, that environment's libraries and the checkout. It runs
`trials.py` in each of the units below. Exits with 1 if a trial fails.
"""

import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARES = {"usr": "/usr", "project": ROOT, "libraries": sysconfig.get_path("purelib")}
MODULES = [
    "virtio_ring",
    "virtio",
    "virtio_pci_modern_dev",
    "virtio_pci_legacy_dev",
    "virtio_pci",
    "netfs",
    "fscache",
    "9pnet",
    "9pnet_virtio",
    "9p",
]
INIT = f"""#!/busybox sh
for module in {" ".join(MODULES)}; do /busybox insmod /$module.ko; done
/busybox mkdir /new && /busybox mount -t tmpfs -o mode=755 root /new && cd /new
/busybox mkdir dev proc run sys var && /busybox mkdir -m 1777 tmp && /busybox cp -a /etc .
for share in {" ".join(SHARES)}; do
    /busybox mkdir $share
    /busybox mount -t 9p -o ro,trans=virtio,cache=loose,msize=512000 $share $share
done
for folder in bin lib lib64 sbin; do /busybox ln -s usr/$folder .; done
exec /busybox switch_root /new /usr/lib/systemd/systemd --unit=off.service
"""
TRIALS = "/usr/bin/python3 -u /project/benchmarks/hard_limits/trials.py"
UNIT = """
[Unit]
DefaultDependencies=no
{order}
[Service]
Type=oneshot
Environment=PYTHONPATH=/project:/libraries ARENA_LIBRARIES= XDG_RUNTIME_DIR=/tmp/run
{service}
"""
DOCUMENTED = re.findall(r"(?m)^(?:User|Delegate|OOMPolicy)=.*\n", (ROOT / "docs/contest.md").read_text())
UNITS = {
    "documented": "".join(DOCUMENTED) + f"ExecStart={TRIALS} documented",
    # A user's own systemd, which runs SCOPE and ends.
    "scope": "User=arena\nDelegate=yes\nExecStartPre=/usr/bin/mkdir -m 700 /tmp/run\n"
    "ExecStart=/usr/lib/systemd/systemd --user --unit=scope.service --log-target=console\n"
    "ExecStopPost=/usr/bin/cat /tmp/run/said",
    "undelegated": f"OOMPolicy=continue\nExecStart={TRIALS} undelegated",
}
SCOPE = f"""
StandardOutput=append:/tmp/run/said
ExecStart=/usr/bin/systemd-run --user --scope -p Delegate=yes {TRIALS} scope
"""


def write_initramfs(kernel, units, folder):
    files = {
        "init": INIT,
        "etc/passwd": "root:x:0:0::/:/bin/sh\narena:x:1000:1000::/tmp:/bin/sh\n",
        "etc/group": "root:x:0:\narena:x:1000:\n",
        "etc/machine-id": "1" * 32,
        "etc/systemd/user/scope.service": UNIT.format(
            order="SuccessAction=exit-force\nFailureAction=exit-force", service=SCOPE
        ),
    }
    earlier = ""
    for name, service in (units | {"off": "ExecStart=/usr/bin/busybox poweroff -f"}).items():
        service += "\nStandardOutput=tty\nStandardError=inherit"
        files[f"etc/systemd/system/{name}.service"] = UNIT.format(order=earlier, service=service)
        earlier = f"Wants={name}.service\nAfter={name}.service"
    tree = folder / "tree"
    for name, text in files.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(text)
    (tree / "init").chmod(0o755)
    for kind in (
        "system",
        "user",
        "user-environment",
    ):  # they would only look for hardware and sessions, slowly
        for generator in Path(f"/usr/lib/systemd/{kind}-generators").glob("*"):
            (tree / f"etc/systemd/{kind}-generators").mkdir(exist_ok=True)
            (tree / f"etc/systemd/{kind}-generators" / generator.name).symlink_to("/dev/null")
    shutil.copy("/usr/bin/busybox", tree)
    for module in MODULES:
        shutil.copy(next(kernel.rglob(f"{module}.ko")), tree)
    names = "\n".join(str(path.relative_to(tree)) for path in sorted(tree.rglob("*"))).encode()
    with (folder / "initramfs").open("wb") as archive:
        command = ["cpio", "--quiet", "-o", "-H", "newc", "-R", "0:0"]
        subprocess.run(command, input=names, stdout=archive, cwd=tree, check=True)
    return folder / "initramfs"


def main(kernel, *wanted):
    units = {name: UNITS[name] for name in wanted or UNITS}
    with tempfile.TemporaryDirectory() as folder:
        command = ["qemu-system-x86_64", "-accel", "tcg", "-m", "320", "-no-reboot"]
        command += ["-nodefaults", "-display", "none", "-serial", "stdio"]
        command += ["-kernel", next(Path(kernel).glob("boot/vmlinuz-*"))]
        command += ["-initrd", write_initramfs(Path(kernel), units, Path(folder))]
        command += ["-append", "console=ttyS0 loglevel=0 panic=-1 mitigations=off systemd.show_status=0"]
        for tag, path in SHARES.items():
            command += ["-virtfs", f"local,path={path},mount_tag={tag},security_model=none,readonly=on"]
        passed = set()
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as guest:
            for line in guest.stdout:
                print(line.rstrip(), flush=True)
                passed.update(re.findall(r"(\w+): all hold", line))
    return int(passed != set(units))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

import pytest

from mallows.numerics.limits import usable_cores, usable_memory

V1 = "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n0::/"
MB = 2**20


def machine(root, own, files):
    for name, text in {"../../../proc/self/cgroup": own, **files}.items():
        path = (root / "sys/fs/cgroup" / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
    return root


@pytest.mark.parametrize(
    ("own", "files", "megabytes"),
    [
        ("0::/", {"memory.max": 50 * MB, "memory.current": 20 * MB}, 30),
        ("0::/", {"memory.max": 50 * MB, "memory.current": 60 * MB}, 0),
        (
            "0::/pod/app",
            {
                "pod/app/memory.max": "max",
                "pod/memory.max": 50 * MB,
                "pod/memory.current": 45 * MB,
                "pod/memory.stat": f"active_file 1\ninactive_file {10 * MB}",
            },
            15,
        ),
        (
            V1,
            {
                "memory/memory.limit_in_bytes": 50 * MB,
                "memory/memory.usage_in_bytes": 45 * MB,
                "memory/memory.stat": f"inactive_file 1\ntotal_inactive_file {2 * MB}",
            },
            7,
        ),
    ],
)
def test_memory_is_the_limit_less_what_is_in_use(tmp_path, own, files, megabytes):
    assert usable_memory(machine(tmp_path, own, files)) == megabytes * MB


@pytest.mark.parametrize(
    ("own", "files", "cores"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/pod/app", {"pod/app/cpu.max": "max 100000", "pod/cpu.max": "10000 100000"}, 1),
        (V1, {"cpu/cpu.cfs_quota_us": 200000, "cpu/cpu.cfs_period_us": 100000}, 2),
        (V1, {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, 8),
    ],
)
def test_cores_follow_the_quota(tmp_path, monkeypatch, own, files, cores):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    assert usable_cores(machine(tmp_path, own, files)) == cores


def test_a_machine_without_groups_has_its_own_limits(tmp_path):
    assert usable_cores(tmp_path) >= 1 and usable_memory(tmp_path) > 50 * MB

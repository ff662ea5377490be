//! How much more memory this process and its children could take.

use std::path::Path;

use procfs::{Current, Meminfo};

/// What a version of cgroups calls its memory controller, and that controller's figures.
struct Hierarchy {
    controller: &'static str,
    limit: &'static str,
    used: &'static str,
    /// The page cache, which counts as used and gives way.
    cache: [&'static str; 2],
}

const HIERARCHIES: [Hierarchy; 2] = [
    Hierarchy {
        controller: "",
        limit: "memory.max",
        used: "memory.current",
        cache: ["active_file", "inactive_file"],
    },
    Hierarchy {
        controller: "memory",
        limit: "memory.limit_in_bytes",
        used: "memory.usage_in_bytes",
        cache: ["total_active_file", "total_inactive_file"],
    },
];

/// In bytes.
pub fn available() -> Option<u64> {
    let memberships = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let machine = Meminfo::current().ok().and_then(|memory| memory.mem_available);
    machine.into_iter().chain(room_in_cgroups(Path::new("/sys/fs/cgroup"), &memberships)).min()
}

/// The limit of any cgroup above ours binds too.
fn room_in_cgroups(mount: &Path, memberships: &str) -> Option<u64> {
    let rooms = memberships.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let hierarchy =
            HIERARCHIES.iter().find(|known| controllers.split(',').any(|name| name == known.controller))?;
        let root = mount.join(hierarchy.controller);
        Path::new(group).ancestors().filter_map(|group| hierarchy.room_in(&root.join(group))).min()
    });
    rooms.min()
}

impl Hierarchy {
    /// Nothing if the group has no limit.
    fn room_in(&self, group: &Path) -> Option<u64> {
        let read = |file| std::fs::read_to_string(group.join(file)).unwrap_or_default();
        let [limit, used] = [self.limit, self.used].map(|file| read(file).trim().parse::<u64>().ok());
        let statistics = read("memory.stat");
        let cache = statistics.lines().filter_map(|line| {
            line.split_once(' ').filter(|(name, _)| self.cache.contains(name))?.1.parse::<u64>().ok()
        });
        Some(limit?.saturating_sub(used?.saturating_sub(cache.sum())))
    }
}

#[cfg(test)]
mod tests {
    fn room(memberships: &str, files: &[(&str, &str)]) -> Option<u64> {
        let mount = tempfile::tempdir().unwrap();
        for (file, content) in files {
            let path = mount.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
        super::room_in_cgroups(mount.path(), memberships)
    }

    #[test]
    fn a_parents_limit_binds_and_the_cache_gives_way() {
        let files = [
            ("pod/memory.max", "1000\n"),
            ("pod/memory.current", "900\n"),
            ("pod/memory.stat", "anon 600\nfile 350\nactive_file 100\ninactive_file 200\n"),
            ("pod/app/memory.max", "max\n"),
            ("pod/app/memory.current", "10\n"),
        ];
        assert_eq!(room("0::/pod/app\n", &files), Some(400));
        assert_eq!(room("0::/elsewhere\n", &files), None);
    }

    #[test]
    fn a_container_on_version_1_sees_its_group_as_the_root() {
        let files = [("memory/memory.limit_in_bytes", "500\n"), ("memory/memory.usage_in_bytes", "200\n")];
        assert_eq!(room("5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n", &files), Some(300));
    }
}

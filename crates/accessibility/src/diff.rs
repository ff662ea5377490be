//! What changed between two outlines, each a list of element indices with their lines.

use std::collections::HashMap;

/// Lines that begin with `+` (new), `~` (changed) or `-` (gone); those that are gone come last.
pub fn diff(before: &[(u64, String)], after: &[(u64, String)]) -> Vec<String> {
    let mut earlier: HashMap<_, _> = before.iter().map(|(index, line)| (index, line)).collect();
    let mut changes = Vec::new();
    for (index, line) in after {
        match earlier.remove(index) {
            None => changes.push(format!("+ {line}")),
            Some(old) if old != line => changes.push(format!("~ {line}")),
            Some(_) => {}
        }
    }
    let gone = before.iter().filter(|(index, _)| earlier.contains_key(index));
    changes.extend(gone.map(|(_, line)| format!("- {line}")));
    changes
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::collection::btree_map;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn applying_the_changes_gives_the_new_outline(
            before in btree_map(0..20u64, "[ab]", 0..20),
            after in btree_map(0..20u64, "[ab]", 0..20),
        ) {
            let mut patched = before.clone();
            let lines = |outline: &BTreeMap<u64, String>| Vec::from_iter(outline.iter().map(|(index, line)| (*index, format!("[{index}] {line}"))));
            for change in super::diff(&lines(&before), &lines(&after)) {
                let (index, line) = change[3..].split_once("] ").unwrap();
                let (index, line) = (index.parse().unwrap(), line.to_owned());
                match &change[..1] {
                    "-" => prop_assert_eq!(patched.remove(&index), Some(line)),
                    "+" => prop_assert_eq!(patched.insert(index, line), None),
                    _ => prop_assert_ne!(patched.insert(index, line.clone()).unwrap(), line),
                }
            }
            prop_assert_eq!(patched, after);
        }
    }
}

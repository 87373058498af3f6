use std::fmt::Debug;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice_mut};
use fastrand::Rng;

use super::file::SpillFile;
use super::{Budget, Paged, Sorter, catching};
use crate::ErrorKind;

fn budget(limit: u64) -> Arc<Budget> {
    Budget::new(limit, std::env::temp_dir())
}

fn random<T: Pod>(rng: &mut Rng, count: usize) -> Vec<T> {
    let mut items = vec![T::zeroed(); count];
    rng.fill(cast_slice_mut(&mut items));
    items
}

fn behaves_as_a_vec<T: Pod + PartialEq + Debug>(seed: u64, limit: u64) {
    let (mut rng, budget) = (Rng::with_seed(seed), budget(limit));
    let (mut paged, mut model) = (Paged::<T>::new(&budget), Vec::new());
    for _ in 0..3000 {
        let at = rng.usize(..=model.len());
        let most = [3, 300, 20_000 / size_of::<T>()][rng.usize(..3)];
        let count = rng.usize(..most);
        match rng.u32(..1000) {
            0 => {
                paged.clear();
                model.clear();
            }
            1..150 => {
                let items = random(&mut rng, count);
                paged.extend(&items).unwrap();
                model.extend(items);
            }
            150..300 => {
                for item in random(&mut rng, count % 200) {
                    paged.push(item).unwrap();
                    model.push(item);
                }
            }
            300..400 if at < model.len() => {
                assert_eq!(paged.get(at), model[at]);
                let new = random(&mut rng, 1)[0];
                paged.update(at, |old| assert_eq!(std::mem::replace(old, new), model[at])).unwrap();
                model[at] = new;
                assert_eq!(paged.get(at), new);
            }
            400..450 => {
                let length = model.len().saturating_sub(count);
                if paged.truncate(length) {
                    model.truncate(length);
                }
            }
            _ => {
                let range = at..model.len().min(at + count);
                let mut read = vec![T::zeroed(); range.len()];
                paged.read(at, &mut read);
                assert_eq!(read, model[range.clone()]);
                assert!(paged.resident(range).is_none_or(|items| items == read));
            }
        }
        assert_eq!(paged.len(), model.len());
        assert!(budget.used() <= limit);
    }
    assert!((0..model.len()).all(|index| paged.get(index) == model[index]));
    assert_eq!(budget.spilled() == 0, limit == u64::MAX);
    drop(paged);
    assert_eq!(budget.used(), 0);
}

#[test]
fn an_array_behaves_as_a_vec_under_any_budget() {
    for (seed, limit) in [(1, 0), (2, 0), (3, 20_000), (4, 200_000), (5, u64::MAX)] {
        behaves_as_a_vec::<u8>(seed, limit);
        behaves_as_a_vec::<u32>(seed, limit);
        behaves_as_a_vec::<[u32; 3]>(seed, limit);
        behaves_as_a_vec::<[u64; 3]>(seed, limit);
        behaves_as_a_vec::<[u64; 4]>(seed, limit);
    }
}

#[test]
fn an_array_larger_than_the_cache_gives_its_memory_back_and_is_read_by_many_threads() {
    let budget = budget(4 << 20);
    let mut paged = Paged::new(&budget);
    (0..3_000_000_u32).for_each(|number| paged.push(number).unwrap());
    assert_eq!(budget.used(), 0);
    assert_eq!(paged.get(7), 7);
    std::thread::scope(|scope| {
        scope.spawn(|| paged.update(7, |item| *item = 0).unwrap());
    });
    assert_eq!(paged.get(7), 0);
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| assert!((8..paged.len()).all(|at| paged.get(at) as usize == at)));
        }
    });
}

#[test]
fn a_sort_is_stable_under_any_budget() {
    let cases = [(0, 0), (0, 1), (0, 5000), (1, 150_000), (1 << 20, 150_000), (u64::MAX, 20_000)];
    for (seed, (limit, count)) in cases.into_iter().enumerate() {
        for stem in ["", "customer-"] {
            let (mut rng, budget) = (Rng::with_seed(seed as u64), budget(limit));
            let (mut sorter, mut model) = (Sorter::new(&budget), Vec::new());
            for number in 0..count {
                let length = if rng.u32(..2000) == 0 { 20_000 } else { rng.usize(..12) };
                let mut key = Vec::from(stem);
                key.extend((0..length).map(|_| [0, 1, 255][rng.usize(..3)]));
                sorter.push(&key, number).unwrap();
                model.push((key, number));
            }
            model.sort();
            let mut sorted = Vec::new();
            let collect = |key: &[u8], number: u32| {
                sorted.push((key.to_vec(), number));
                Ok(())
            };
            sorter.finish(collect).unwrap();
            assert!(sorted == model, "limit {limit}, {count} keys");
            assert_eq!(budget.spilled() > 0, count > 1 && limit != u64::MAX);
            assert_eq!(budget.used(), 0);
        }
    }
}

#[test]
fn a_missing_folder_is_named_and_loses_nothing() {
    let mut paged = Paged::new(&Budget::new(0, "no-such-folder".into()));
    paged.extend(b"kept").unwrap();
    let error = paged.extend(&[0; 5000]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io);
    assert!(error.message().contains("no-such-folder"), "{error}");
    assert!(error.help().unwrap().contains("--temp-dir"));
    assert_eq!(paged.resident(0..paged.len()), Some(&b"kept"[..]));
}

#[test]
fn a_failed_read_becomes_an_error_and_other_panics_pass() {
    let file = SpillFile::create(&budget(0)).unwrap();
    let read = catching(|| {
        file.read_or_unwind(0, &mut [0]);
        Ok(())
    });
    assert!(read.unwrap_err().message().starts_with("cannot read a temporary file"));
    let passed = std::panic::catch_unwind(|| catching::<()>(|| panic!("other")));
    assert_eq!(passed.unwrap_err().downcast_ref(), Some(&"other"));
}

#[test]
fn a_set_knows_its_members_in_memory_and_on_disk() {
    for limit in [0, 100_000, u64::MAX] {
        let (budget, rng) =
            (Budget::new(limit, std::env::temp_dir()), &mut fastrand::Rng::with_seed(limit));
        let members: Vec<u128> = (0..30_000).map(|_| rng.u128(..)).collect();
        let (mut set, mut model) = (super::HashSet::new(&budget), std::collections::HashSet::new());
        for _ in 0..60_000 {
            let [new, asked] = [0; 2].map(|_| members[rng.usize(..members.len())]);
            assert_eq!(set.insert(new).unwrap(), model.insert(new));
            assert_eq!(set.contains(asked), model.contains(&asked));
        }
        assert_eq!(budget.spilled() > 0, limit != u64::MAX);
        set.clear();
        assert!(!members.iter().any(|member| set.contains(*member)));
    }
}

#[test]
fn what_another_thread_writes_is_read_back() {
    let mut paged = Paged::new(&Budget::on_threads(1 << 20, std::env::temp_dir(), 2));
    for number in 0..1_500_000u64 {
        paged.push(number).unwrap();
        if number % 100_000 == 99_999 {
            paged.update(number as usize - 50_000, |item| *item += 1).unwrap();
        }
    }
    assert!(
        (0..paged.len() as u64)
            .all(|at| paged.get(at as usize) == at + u64::from(at % 100_000 == 49_999))
    );
}

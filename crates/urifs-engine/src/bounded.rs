//! A map that drops what was used longest ago to stay under a budget of bytes.

use std::hash::Hash;

use hashlink::LinkedHashMap;
use parking_lot::Mutex;

pub(crate) struct Bounded<K, V> {
    values: LinkedHashMap<K, (V, usize)>,
    weight: usize,
    budget: usize,
}

impl<K: Hash + Eq, V> Bounded<K, V> {
    pub fn new(budget: usize) -> Mutex<Self> {
        Mutex::new(Self { values: LinkedHashMap::new(), weight: 0, budget })
    }

    pub fn get(&mut self, key: &K) -> Option<&V> {
        self.values.to_back(key).map(|(value, _)| &*value)
    }

    pub fn take(&mut self, key: &K) -> Option<V> {
        let (value, weight) = self.values.remove(key)?;
        self.weight -= weight;
        Some(value)
    }

    pub fn put(&mut self, key: K, value: V, weight: usize) {
        self.take(&key);
        if weight <= self.budget {
            self.values.insert(key, (value, weight));
            self.weight += weight;
        }
        while self.weight > self.budget
            && let Some((_, (_, weight))) = self.values.pop_front()
        {
            self.weight -= weight;
        }
    }
}

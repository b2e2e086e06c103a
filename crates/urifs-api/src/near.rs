//! Suggestions for a name that does not exist.

/// Up to three of `known` that `name` may be a slip for, the likeliest first.
pub fn near_names<T: AsRef<str>>(name: &str, known: impl IntoIterator<Item = T>) -> Vec<T> {
    let name = name.to_lowercase();
    let rank = |candidate: T| {
        let other = candidate.as_ref().to_lowercase();
        let longer = name.len().max(other.len());
        let distance = if longer > 256 { longer } else { strsim::osa_distance(&name, &other) };
        let extends =
            name.len().min(other.len()) >= 3 && (other.contains(&name) || name.contains(&other));
        (distance <= longer.div_ceil(3) || extends).then_some((distance, candidate))
    };
    let mut ranked: Vec<_> = known.into_iter().filter_map(rank).collect();
    ranked.sort_by_key(|(distance, _)| *distance);
    ranked.into_iter().take(3).map(|(_, candidate)| candidate).collect()
}

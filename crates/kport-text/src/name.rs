//! Identifiers, and what to say of one that is not known.

/// Whether C and C++ allow it in an identifier. Combining marks count: Hindi needs them, and macOS makes them.
pub fn is_word(c: char) -> bool {
    unicode_ident::is_xid_continue(c) || c == '$'
}

/// The known name that `name` is likely a slip for.
pub fn nearest<Name: AsRef<str>>(name: &str, known: impl IntoIterator<Item = Name>) -> Option<Name> {
    let name = name.to_lowercase();
    let slips = name.chars().count().div_ceil(3);
    let distances = known.into_iter().filter_map(|other| {
        // The distance takes the product of the lengths to compute.
        let lower = Some(other.as_ref().to_lowercase()).filter(|lower| lower.len().max(name.len()) <= 256)?;
        Some((strsim::osa_distance(&name, &lower), other))
    });
    distances
        .filter(|(distance, _)| *distance <= slips)
        .min_by_key(|(distance, _)| *distance)
        .map(|near| near.1)
}

/// The way out of a misspelt name: the nearest known one, or else all of them.
pub fn did_you_mean<Name: AsRef<str>>(name: &str, known: impl IntoIterator<Item = Name>) -> String {
    let known: Vec<String> = known.into_iter().map(|name| name.as_ref().to_owned()).collect();
    match nearest(name, &known) {
        Some(near) => format!("did you mean `{near}`?"),
        None if known.is_empty() => "there are none".into(),
        None => format!("the choices are `{}`", known.join("`, `")),
    }
}

//! A resumable depth-first walk over a domain's valid points.

use super::{Domain, Point};

pub struct Walk<'a> {
    domain: &'a dyn Domain,
    /// The prefix to examine next, or `None` at the end.
    prefix: Option<Point>,
}

impl<'a> Walk<'a> {
    pub fn new(domain: &'a dyn Domain) -> Self {
        let is_empty = domain.dimensions().iter().any(|d| d.values.is_empty());
        let prefix = (!is_empty).then(Vec::new);
        Walk { domain, prefix }
    }

    pub fn is_finished(&self) -> bool {
        self.prefix.is_none()
    }

    /// The next valid point, unless the walk ends or runs out of `steps` first.
    pub fn next_valid(&mut self, steps: &mut usize) -> Option<Point> {
        while *steps > 0 {
            *steps -= 1;
            let prefix = self.prefix.as_mut()?;
            if prefix.len() == self.domain.dimensions().len() {
                let found = self.domain.is_valid(prefix).then(|| prefix.clone());
                self.skip_subtree();
                if found.is_some() {
                    return found;
                }
            } else if prefix.is_empty() || self.domain.allows_prefix(prefix) {
                prefix.push(0);
            } else {
                self.skip_subtree();
            }
        }
        None
    }

    fn skip_subtree(&mut self) {
        let Some(prefix) = &mut self.prefix else {
            return;
        };
        while let Some(index) = prefix.pop() {
            if index + 1 < self.domain.dimensions()[prefix.len()].values.len() {
                prefix.push(index + 1);
                return;
            }
        }
        self.prefix = None;
    }
}

//! The opaque handles that programs hold. None is given out twice, so one that was destroyed is always noticed.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::RwLock;

use crate::error::{Error, Result};

pub type Handle = usize;

pub struct Handles<T> {
    objects: RwLock<BTreeMap<Handle, Arc<T>>>,
    if_unknown: Error,
}

/// The lowest values are those of the default streams.
pub fn fresh() -> Handle {
    static NEXT: AtomicUsize = AtomicUsize::new(0x100);
    NEXT.fetch_add(0x10, Ordering::Relaxed)
}

impl<T> Handles<T> {
    pub const fn new(if_unknown: Error) -> Self {
        Handles { objects: RwLock::new(BTreeMap::new()), if_unknown }
    }

    pub fn add(&self, object: impl Into<Arc<T>>) -> Handle {
        self.insert(fresh(), object)
    }

    pub fn insert(&self, handle: Handle, object: impl Into<Arc<T>>) -> Handle {
        self.objects.write().insert(handle, object.into());
        handle
    }

    pub fn get(&self, handle: Handle) -> Result<Arc<T>> {
        self.objects.read().get(&handle).cloned().ok_or(self.if_unknown)
    }

    pub fn remove(&self, handle: Handle) -> Result<Arc<T>> {
        self.objects.write().remove(&handle).ok_or(self.if_unknown)
    }

    pub fn remove_where(&self, is_gone: impl Fn(&T) -> bool) {
        let mut objects = self.objects.write();
        let (gone, kept): (BTreeMap<_, _>, _) =
            std::mem::take(&mut *objects).into_iter().partition(|(_, object)| is_gone(object));
        *objects = kept;
        // An object may remove others when it is dropped.
        drop((objects, gone));
    }
}

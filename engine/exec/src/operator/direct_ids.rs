//! Group ids for integer keys that lie close together, found by position and with no hashing.
//!
//! Keys that arrive in order, as ids usually do, then touch memory in order too.

/// The keys of one page. A page is allocated when the first of them arrives.
const PAGE_KEYS: usize = 1024;
/// The widest range of keys, in pages, unless there are more keys than that.
const MAX_PAGES: usize = 1 << 16;
/// The most places for each key, or for each of the first rows, beyond which hashing is cheaper.
const MAX_PLACES_PER_KEY: usize = 16;
const MAX_PLACES_PER_ROW: usize = 32;
const FIRST_ROWS: usize = 1 << 15;

pub(super) const NO_GROUP: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct DirectIds {
    /// The number of the first page in `pages`. A key's page is its value divided by [`PAGE_KEYS`].
    first_page: i64,
    pages: Vec<Option<Box<[u32; PAGE_KEYS]>>>,
    allocated: usize,
    rows: usize,
}

impl DirectIds {
    pub fn bytes(&self) -> usize {
        self.pages.capacity() * size_of::<usize>() + self.allocated * size_of::<[u32; PAGE_KEYS]>()
    }

    /// Allocates the pages of `keys`, or returns `false` if they are too far apart. `groups` is the
    /// number of keys so far.
    pub fn make_room(&mut self, keys: &[i64], groups: usize) -> bool {
        let (least, greatest) =
            keys.iter().fold((i64::MAX, i64::MIN), |(a, b), &key| (a.min(key), b.max(key)));
        let known = (!self.pages.is_empty()).then_some(self.first_page);
        let first = known.map_or(page(least), |first| first.min(page(least)));
        let end =
            known.map_or(i64::MIN, |first| first + self.pages.len() as i64).max(page(greatest) + 1);
        if keys.is_empty() || (end - first) as usize > MAX_PAGES.max(groups) {
            return keys.is_empty();
        }
        let added = known.map_or(0, |known| (known - first) as usize);
        self.pages.splice(..0, std::iter::repeat_n(None, added));
        self.pages.resize((end - first) as usize, None);
        (self.first_page, self.rows) = (first, FIRST_ROWS.min(self.rows + keys.len()));
        let places =
            (MAX_PLACES_PER_KEY * (groups + keys.len())).max(MAX_PLACES_PER_ROW * self.rows);
        for &key in keys {
            let ids = &mut self.pages[(page(key) - first) as usize];
            if ids.is_none() {
                if self.allocated * PAGE_KEYS > places {
                    return false;
                }
                (*ids, self.allocated) =
                    (Some(Box::new([NO_GROUP; PAGE_KEYS])), self.allocated + 1);
            }
        }
        true
    }

    /// Returns the place of a key's id, if [`Self::make_room`] has made one.
    #[inline]
    pub fn place(&mut self, key: i64) -> Option<&mut u32> {
        let ids = self.pages.get_mut((page(key) - self.first_page) as usize)?.as_mut()?;
        Some(&mut ids[key as usize % PAGE_KEYS])
    }

    #[inline]
    pub fn get(&self, key: i64) -> u32 {
        let ids = self.pages.get((page(key) - self.first_page) as usize).and_then(Option::as_ref);
        ids.map_or(NO_GROUP, |ids| ids[key as usize % PAGE_KEYS])
    }

    /// Returns the keys of all the `groups`, in the order of their ids.
    pub fn into_keys(self, groups: usize) -> Vec<i64> {
        let mut keys = vec![0; groups];
        for (page, ids) in (self.first_page..).zip(self.pages) {
            let ids = ids
                .iter()
                .flat_map(|ids| ids.iter().enumerate())
                .filter(|(_, id)| **id != NO_GROUP);
            ids.for_each(|(at, &id)| keys[id as usize] = page * PAGE_KEYS as i64 + at as i64);
        }
        keys
    }
}

#[inline]
fn page(key: i64) -> i64 {
    key >> PAGE_KEYS.ilog2()
}

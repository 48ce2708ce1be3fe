//! A [`Source`] that is the concatenation of several others.

use std::collections::VecDeque;
use std::ops::Range;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use super::{Chunks, ReadError, Source};

#[derive(Clone, Default)]
pub struct Segments(pub Vec<Rc<dyn Source>>);

impl Source for Segments {
    fn size_bytes(&self) -> u64 {
        self.0.iter().map(|segment| segment.size_bytes()).sum()
    }

    fn read(&self, range: Range<u64>) -> Box<dyn Chunks> {
        let mut rest = VecDeque::new();
        let mut segment_start = 0;
        for segment in &self.0 {
            let in_segment = |offset: u64| offset.saturating_sub(segment_start).min(segment.size_bytes());
            let overlap = in_segment(range.start)..in_segment(range.end);
            if !overlap.is_empty() {
                rest.push_back(PendingRead { segment: segment.clone(), range: overlap });
            }
            segment_start += segment.size_bytes();
        }
        Box::new(Chain { current: None, rest })
    }
}

/// Opens a segment only when its turn comes.
struct Chain {
    current: Option<Box<dyn Chunks>>,
    rest: VecDeque<PendingRead>,
}

struct PendingRead {
    segment: Rc<dyn Source>,
    range: Range<u64>,
}

impl Chunks for Chain {
    fn next_into<'a>(&'a mut self, buffer: &'a mut Vec<u8>) -> LocalBoxFuture<'a, Result<bool, ReadError>> {
        async move {
            loop {
                if let Some(chunks) = &mut self.current
                    && chunks.next_into(buffer).await?
                {
                    return Ok(true);
                }
                let Some(PendingRead { segment, range }) = self.rest.pop_front() else { return Ok(false) };
                self.current = Some(segment.read(range));
            }
        }
        .boxed_local()
    }
}

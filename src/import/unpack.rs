//! Takes the compression off a file as its chunks arrive.

use flate2::write::MultiGzDecoder;
use std::io::Write;

use super::Fault;
use super::content::Content;
use crate::limits::{Limit, MAX_UNPACKED_BYTES};

pub const MAGIC_BYTES: usize = 4;

pub enum Unpacker {
    Plain,
    Gzip {
        decoder: Box<MultiGzDecoder<Vec<u8>>>,
        unpacked_bytes: u64,
    },
    /// The compressed data broke off; what came before it is kept.
    Damaged,
}

impl Unpacker {
    pub fn for_magic(head: &[u8]) -> Self {
        match head {
            [0x1f, 0x8b, ..] => Self::Gzip { decoder: Box::new(MultiGzDecoder::new(Vec::new())), unpacked_bytes: 0 },
            _ => Self::Plain,
        }
    }

    pub fn is_plain(&self) -> bool {
        matches!(self, Self::Plain)
    }

    pub fn push(&mut self, mut chunk: &[u8], content: &mut Content) -> Result<(), Fault> {
        while !chunk.is_empty() {
            match self {
                Self::Plain => return content.push(chunk),
                Self::Damaged => break,
                // One write inflates a bounded amount, however well the input compresses.
                Self::Gzip { decoder, .. } => match decoder.write(chunk) {
                    Ok(taken @ 1..) => chunk = &chunk[taken..],
                    _ => return self.finish(content),
                },
            }
            self.drain(content)?;
        }
        Ok(())
    }

    pub fn finish(&mut self, content: &mut Content) -> Result<(), Fault> {
        if let Self::Gzip { decoder, .. } = self {
            let is_whole = decoder.try_finish().is_ok();
            self.drain(content)?;
            if !is_whole {
                content.cut_short("the gzip data is cut off or damaged");
            }
            *self = Self::Damaged;
        }
        Ok(())
    }

    fn drain(&mut self, content: &mut Content) -> Result<(), Fault> {
        if let Self::Gzip { decoder, unpacked_bytes } = self {
            *unpacked_bytes += decoder.get_ref().len() as u64;
            if *unpacked_bytes > MAX_UNPACKED_BYTES {
                return Err(Limit::UnpackedSize.into());
            }
            content.push(decoder.get_ref())?;
            decoder.get_mut().clear();
        }
        Ok(())
    }
}

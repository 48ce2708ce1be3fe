//! A rollout's per-token numbers, and the tokenizer that turns its ids into text.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::excerpt::whole_text;
use crate::analysis::tokens::{self, NoText, Piece, Series, TokenLists, Vocabulary};
use crate::base::limits::MAX_RECORD_BYTES;
use crate::engine::context::{Context, Query, RunQuery};
use crate::engine::failure::Failure;
use crate::engine::open_run::{OpenRun, RolloutKey};
use crate::run::transcript;
use crate::store::read_range;

/// Reads the file that comes with the query, which has this name, and answers with its number of tokens.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LoadTokenizer(pub String);

impl Query for LoadTokenizer {
    type Answer = usize;

    async fn answer(self, context: &Context) -> Result<usize, Failure> {
        let refused = |cause: String| format!("Cannot read {:?} as a tokenizer: {cause}.", self.0);
        let file = context.files.first().filter(|file| file.size_bytes() <= MAX_RECORD_BYTES as u64);
        let file = file.ok_or_else(|| refused("it is far larger than any".into()))?;
        let vocabulary = Vocabulary::read(&read_range(&**file, 0..file.size_bytes()).await?).map_err(refused)?;
        let size = vocabulary.size();
        context.engine.vocabulary.replace(Some(vocabulary));
        Ok(size)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReadTokens(pub RolloutKey);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tokens {
    pub series: Vec<Series>,
    pub pieces: Result<Vec<Piece>, NoText>,
}

impl RunQuery for ReadTokens {
    type Answer = Option<Tokens>;

    async fn answer(self, open: &Rc<OpenRun>, context: &Context) -> Result<Self::Answer, Failure> {
        let Self(key) = self;
        let open = open.holding(key.split, &key.prompt).await?;
        let row = open.record(open.rollout_at(&key)?.text).await?;
        let Some(TokenLists { tokens, series }) = TokenLists::of(&row) else { return Ok(None) };
        let chat = transcript::conversation(&transcript::prompt_in_row(&row), &row);
        let text = if chat.reply.is_empty() { String::new() } else { whole_text(&[chat.prompt, chat.reply].concat()) };
        Ok(Some(Tokens { series, pieces: tokens::pieces(&tokens, context.engine.vocabulary.borrow().as_ref(), &text) }))
    }
}

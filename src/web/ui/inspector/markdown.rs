//! A turn's text: literal, or with the switch on, rendered as Markdown and LaTeX.
//!
//! Rendered text is built node by node, and never parsed as HTML.

use js_sys::Uint8Array;
use leptos::html::Div;
use leptos::prelude::*;
use rollscope_markdown::Node;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::Element;

use crate::select::match_ranges;
use crate::web::ui::App;
use crate::web::ui::app::app;
use crate::web::ui::query_result::PendingQuery;
use crate::web::ui::widgets::LongText;

const MATHML: &str = "http://www.w3.org/1998/Math/MathML";
/// A longer text stays literal, which is shown a piece at a time.
const MAX_BYTES: usize = 100_000;

#[component]
pub fn Prose(text: String, needles: Vec<String>) -> impl IntoView {
    if text.len() > MAX_BYTES {
        return view! { <LongText text needles /> }.into_any();
    }
    let app = app();
    // Rendered text is not marked, but is still scrolled to.
    let has_match = !match_ranges(&text, &needles).is_empty();
    let has_failed = RwSignal::new(false);
    let is_rendered = app.of_view(|view| view.renders_markdown);
    let content = move || {
        if !is_rendered.get() || has_failed.get() {
            return view! { <LongText text=text.clone() needles=needles.clone() /> }.into_any();
        }
        let target = NodeRef::<Div>::new();
        let text = text.clone();
        // A scroll to a later turn waits for this one to have its height.
        let pending = PendingQuery::new(app);
        app.spawn(async move {
            let nodes = parse(app, &text).await;
            drop(pending);
            let Some(target) = target.try_get_untracked().flatten() else { return };
            if nodes.is_none_or(|nodes| build(nodes, target.into()).is_err()) {
                has_failed.try_set(true);
            }
        });
        view! { <div class="markdown" class:has-match=has_match dir="auto" node_ref=target></div> }.into_any()
    };
    content.into_any()
}

/// `None` when the Markdown module cannot be loaded, or fails.
async fn parse(app: App, text: &str) -> Option<Vec<Node>> {
    let bytes: Uint8Array = app.bridge().markdown_nodes(text).await.ok()?.unchecked_into();
    postcard::from_bytes(&bytes.to_vec()).ok()
}

fn build(nodes: Vec<Node>, root: Element) -> Result<(), JsValue> {
    let mut open = vec![root];
    for node in nodes {
        let Some(parent) = open.last() else { break };
        match node {
            Node::Text(text) => parent.append_with_str_1(&text)?,
            Node::Close => {
                open.pop();
            }
            Node::Open { tag, attributes } => {
                let is_math = tag == "math" || parent.namespace_uri().as_deref() == Some(MATHML);
                let element = if is_math {
                    document().create_element_ns(Some(MATHML), &tag)?
                } else {
                    document().create_element(&tag)?
                };
                for (name, value) in &attributes {
                    element.set_attribute(name, value)?;
                }
                parent.append_child(&element)?;
                open.push(element);
            }
        }
    }
    Ok(())
}

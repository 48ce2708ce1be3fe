//! A turn's text: literal, or with the switch on, as Markdown and LaTeX. That is built node by node, never parsed as HTML.

use js_sys::Uint8Array;
use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::Element;

use crate::web::ui::app::app;
use crate::web::ui::widgets::LongText;
use rollscope_markdown::Node;

const MATHML: &str = "http://www.w3.org/1998/Math/MathML";
/// A longer text stays literal, which is shown a piece at a time.
const MAX_BYTES: usize = 100_000;

#[component]
pub fn Prose(text: String, needles: Vec<String>) -> impl IntoView {
    if text.len() > MAX_BYTES {
        return view! { <LongText text needles /> }.into_any();
    }
    let (app, has_failed) = (app(), RwSignal::new(false));
    let is_rendered = app.of_view(|view| view.renders_markdown);
    (move || {
        if !is_rendered.get() || has_failed.get() {
            return view! { <LongText text=text.clone() needles=needles.clone() /> }.into_any();
        }
        let (target, text) = (NodeRef::<Div>::new(), text.clone());
        app.spawn(async move {
            let bytes =
                app.bridge().markdown_nodes(&text).await.map(|bytes| bytes.unchecked_into::<Uint8Array>().to_vec());
            let Some(target) = target.try_get_untracked().flatten() else { return };
            let nodes = bytes.ok().and_then(|bytes| postcard::from_bytes(&bytes).ok());
            if nodes.is_none_or(|nodes| build(nodes, target.into()).is_err()) {
                has_failed.try_set(true);
            }
        });
        view! { <div class="markdown" dir="auto" node_ref=target></div> }.into_any()
    })
    .into_any()
}

fn build(nodes: Vec<Node>, root: Element) -> Result<(), JsValue> {
    let mut open = vec![root];
    for node in nodes {
        let Some(parent) = open.last() else { break };
        match node {
            Node::Text(text) => parent.append_with_str_1(&text)?,
            Node::Close => drop(open.pop()),
            Node::Open { tag, attributes } => {
                let is_math = tag == "math" || parent.namespace_uri().as_deref() == Some(MATHML);
                let element = if is_math {
                    document().create_element_ns(Some(MATHML), &tag)?
                } else {
                    document().create_element(&tag)?
                };
                attributes.iter().try_for_each(|(name, value)| element.set_attribute(name, value))?;
                parent.append_child(&element)?;
                open.push(element);
            }
        }
    }
    Ok(())
}

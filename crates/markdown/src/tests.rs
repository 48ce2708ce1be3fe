use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// The nodes as `tag(contents)`, without attributes.
fn outline(text: &str) -> String {
    let piece = |node| match node {
        Node::Open { tag, .. } => format!("{tag}("),
        Node::Text(text) => text,
        Node::Close => ")".into(),
    };
    markdown_nodes(text).into_iter().map(piece).collect()
}

fn depths(nodes: &[Node]) -> Vec<i32> {
    let step = |node: &Node| i32::from(matches!(node, Node::Open { .. })) - i32::from(*node == Node::Close);
    let depths = nodes.iter().scan(0, |depth, node| {
        *depth += step(node);
        Some(*depth)
    });
    depths.collect()
}

#[test]
fn blocks_and_tables_become_elements() {
    assert_eq!(outline("# A\n- *b* `$c$`\n\n|d|\n|-|\n|e|"), "h1(A)ul(li(em(b) code($c$)))table(tr(th(d))tr(td(e)))");
}

#[test]
fn markup_stays_text_and_nothing_is_loaded() {
    assert_eq!(outline("a <img src=x onerror=y>"), "p(a <img src=x onerror=y>)");
    assert_eq!(outline("<script>\nx\n</script>"), "p(<script>br()xbr()</script>br())");
    assert_eq!(outline("[a](javascript:x) [b](https://example.org) ![c](/d.png)"), "p(a a(b) [image: c])");
}

#[test]
fn each_kind_of_delimiter_gives_mathml() {
    for text in ["$a_1 < b$", "$$a_1 < b$$", r"\( a_1 < b \)", "\\[\na_1 < b\n\\]"] {
        assert_eq!(outline(text), "p(math(msub(mi(a)mn(1))mo(<)mi(b)))", "{text}");
    }
    for latex in [r"\boxed{\frac{1}{2}}", r"\begin{aligned} a &= 1 \\ b &= \text{x} \end{aligned}"] {
        assert!(outline(&format!("$${latex}$$")).starts_with("p(math("), "{latex}");
    }
}

#[test]
fn a_formula_keeps_its_allowed_attributes() {
    let block = open("math", &[("display", "block")]);
    assert!(markdown_nodes("$$a$$").contains(&block));
}

#[test]
fn prices_and_bad_latex_stay_as_written() {
    for text in ["$5 and $6", "$5-$6 or US$7", r"$\nosuch{a_1}*b*$", r"\(\frac{1\)", "$HOME/$USER"] {
        assert_eq!(outline(text), format!("p({text})"));
    }
}

#[test]
fn nesting_is_bounded() {
    let mut texts = vec![">".repeat(5000) + "a", format!("${}a{}$", "{".repeat(1500), "}".repeat(1500))];
    for command in [r"\sqrt", r"\frac1", r"\left(", r"\hat", r"\color{red}", r"\bf ", r"\not", "a^", r"\begin{matrix}"]
    {
        texts.extend([40, 199, 500].map(|count| format!("${} a$", command.repeat(count))));
    }
    for text in texts {
        assert!(depths(&markdown_nodes(&text)).iter().all(|&depth| depth <= 2 * MAX_DEPTH as i32));
    }
}

/// Delimiters, LaTeX commands, and the characters that mean something to Markdown or HTML.
const TEXT_PATTERN: &str = concat!(
    r"(\$|\$\$|\\\(|\\\)",
    r"|\\(frac|text|color\{red\}|left|right|sqrt|not|tag|label|ref|operatorname|begin\{cases\}|end\{cases\})",
    r#"|[{}^_&<>"'*`|\[\]()\n a1é\\\x{fdd0}]){0,16}"#,
);

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded(2048))]

    #[test]
    fn any_text_gives_balanced_nodes_without_styles(text in TEXT_PATTERN) {
        for text in [format!("$${text}$$"), text] {
            let nodes = markdown_nodes(&text);
            let depths = depths(&nodes);
            prop_assert!(depths.iter().all(|&depth| depth >= 0) && depths.last().is_none_or(|&depth| depth == 0));
            prop_assert!(!format!("{nodes:?}").contains("\"style\""), "{}", text);
        }
    }
}

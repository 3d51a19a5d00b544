//! The requirements document.

use crate::records;
use backchain::patterns;
use backchain::patterns::{Markup, Patterns};

patterns! {
    /// About *records*.
    Layout: records {
        /// A wide field has a `size` above 4.
        def Field::isWide: Boolean = self.size > 4;

        /// Each field is declared.
        group Declare(f: Field) id "TOR-1" {
            /// A wide one is an array.
            template Wide when f.isWide count 1 { "char ${f.name}[${f.size}];" maybe { "pad_it();" } }
        }
    }
}

#[test]
fn markdown_has_the_terms_and_then_each_requirement() {
    let expected = "\
# Layout

About *records*.

## Terminology

### `Field::isWide`

A wide field has a `size` above 4.

```text
Field::isWide: Boolean = self.size > 4
```

## Requirements

### `Declare`

Each field is declared.

<a id=\"TOR-1.Wide\"></a>

#### `TOR-1.Wide`

A wide one is an array.

**For each:** `f: Field`

**Condition:** `f.isWide`

**Occurrences:** `1`

**Pattern:**

```text
char ${f.name}[${f.size}];
[maybe]
  pad_it();
[end]
```
";
    assert_eq!(Layout::document(Markup::Markdown), expected);
}

#[test]
fn restructured_text_escapes_prose_and_labels_each_id() {
    let document = Layout::document(Markup::ReStructuredText);
    for expected in [
        "About \\*records\\*.",
        "has a ``size`` above",
        ".. _`Layout-TOR-1.Wide`:\n\n``TOR-1.Wide``\n^^^^^^^^^^^^^^\n",
        ".. code-block:: text\n\n   char ${f.name}[${f.size}];\n   [maybe]\n",
    ] {
        assert!(document.contains(expected), "{expected:?} is not in\n{document}");
    }
}

#[test]
fn a_backquote_in_a_condition_stays_in_its_span() {
    patterns!(Odd: records { template T(f: Field) when f.name = "`<b>`" { "x" } });
    assert!(Odd::document(Markup::Markdown).contains("`` f.name = '`<b>`' ``"));
}

//! Stand-ins for the libraries that come with Eclipse UML2. Each has the names of its types, and nothing else.

use crate::Schema;

const ECORE: &str = "EBigDecimal EBigInteger EBoolean EBooleanObject EByte EByteArray EByteObject EChar \
    ECharacterObject EDate EDouble EDoubleObject EFloat EFloatObject EInt EIntegerObject EJavaClass EJavaObject ELong \
    ELongObject EShort EShortObject EString";

/// The XMI of the library at a URI, for a schema that has UML.
pub(super) fn text(schema: &Schema, uri: &str) -> Option<String> {
    let uml = schema.uml()?;
    let primitives = |names: &'static str| ("PrimitiveType", Vec::from_iter(names.split_whitespace()));
    let (name, (class, names)) = match uri.strip_prefix("pathmap://")? {
        "UML_LIBRARIES/UMLPrimitiveTypes.library.uml" => {
            ("PrimitiveTypes", primitives("Boolean Integer Real String UnlimitedNatural"))
        }
        "UML_LIBRARIES/JavaPrimitiveTypes.library.uml" => {
            ("JavaPrimitiveTypes", primitives("boolean byte char double float int long short"))
        }
        "UML_LIBRARIES/EcorePrimitiveTypes.library.uml" => ("EcorePrimitiveTypes", primitives(ECORE)),
        "UML_METAMODELS/UML.metamodel.uml" => {
            let classes = schema.classes().map(|id| &schema[id]).filter(|class| class.package == uml);
            ("UML", ("Class", classes.map(|class| &*class.name).collect()))
        }
        _ => return None,
    };
    let escaped = quick_xml::escape::escape;
    let types = names
        .into_iter()
        .map(escaped)
        .map(|name| format!(r#"<packagedElement xmi:type="uml:{class}" xmi:id="{name}" name="{name}"/>"#));
    Some(format!(
        r#"<uml:Model xmlns:xmi="{}" xmlns:uml="{}" xmi:id="_0" name="{name}">{}</uml:Model>"#,
        super::xml::XMI_URI,
        escaped(schema[uml].namespace()),
        String::from_iter(types)
    ))
}

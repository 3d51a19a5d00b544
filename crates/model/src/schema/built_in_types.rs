//! The data types that need no file: those of Ecore, and those of XML Schema.

use super::{DataType, ECORE_URI};

pub(crate) const XML_TYPE_URI: &str = "http://www.eclipse.org/emf/2003/XMLType";

pub(crate) const XML_NAMESPACE_URI: &str = "http://www.w3.org/XML/1998/namespace";

/// Data types as `Name=java.Class`.
const ECORE_TYPES: &str = "EBigDecimal=java.math.BigDecimal EBigInteger=java.math.BigInteger EBoolean=boolean \
    EBooleanObject=java.lang.Boolean EByte=byte EByteArray=byte[] EByteObject=java.lang.Byte EChar=char \
    ECharacterObject=java.lang.Character EDate=java.util.Date EDiagnosticChain EDouble=double EDoubleObject=java.lang.Double \
    EEList EEnumerator EFeatureMap EFeatureMapEntry EFloat=float EFloatObject=java.lang.Float EInt=int \
    EIntegerObject=java.lang.Integer EJavaClass=java.lang.Class EJavaObject=java.lang.Object ELong=long \
    ELongObject=java.lang.Long EMap=java.util.Map EResource EResourceSet EShort=short EShortObject=java.lang.Short \
    EString=java.lang.String ETreeIterator EInvocationTargetException";

const XML_TYPES: &str = "AnySimpleType AnyURI Base64Binary Boolean=boolean BooleanObject=java.lang.Boolean Byte=byte \
    ByteObject=java.lang.Byte Date DateTime Decimal=java.math.BigDecimal Double=double DoubleObject=java.lang.Double Duration \
    ENTITIES ENTITIESBase ENTITY Float=float FloatObject=java.lang.Float GDay GMonth GMonthDay GYear GYearMonth HexBinary ID \
    IDREF IDREFS IDREFSBase Int=int Integer=java.math.BigInteger IntObject=java.lang.Integer Language Long=long \
    LongObject=java.lang.Long Name NCName NegativeInteger=java.math.BigInteger NMTOKEN NMTOKENS NMTOKENSBase \
    NonNegativeInteger=java.math.BigInteger NonPositiveInteger=java.math.BigInteger NormalizedString NOTATION \
    PositiveInteger=java.math.BigInteger QName Short=short ShortObject=java.lang.Short String Time Token UnsignedByte=short \
    UnsignedByteObject=java.lang.Short UnsignedInt=long UnsignedIntObject=java.lang.Long UnsignedLong=java.math.BigInteger \
    UnsignedShort=int UnsignedShortObject=java.lang.Integer";

/// The data types of a built-in package.
pub(crate) fn data_types(namespace: &str) -> impl Iterator<Item = DataType> + use<> {
    let listed = match namespace {
        ECORE_URI => ECORE_TYPES,
        XML_TYPE_URI => XML_TYPES,
        XML_NAMESPACE_URI => "LangType LangTypeNull SpaceType SpaceTypeObject",
        _ => "",
    };
    listed.split_whitespace().map(|entry| {
        let (name, class) = entry.split_once('=').unwrap_or((entry, "java.lang.Object"));
        DataType::of_java_class(name, class)
    })
}

impl DataType {
    /// One of Ecore's own, by a name such as `EInt`.
    pub fn built_in(name: &str) -> Option<Self> {
        data_types(ECORE_URI).find(|data| &*data.name == name)
    }
}

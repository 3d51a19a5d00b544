import java.io.IOException;
import java.util.*;
import org.eclipse.emf.common.util.URI;
import org.eclipse.emf.ecore.EObject;
import org.eclipse.emf.ecore.EPackage;
import org.eclipse.emf.ecore.resource.Resource;
import org.eclipse.emf.ecore.xmi.XMLResource;
import org.eclipse.emf.ecore.xmi.impl.XMIResourceImpl;
import org.eclipse.emf.ecore.xmi.impl.XMLParserPoolImpl;

/**
 * Times dynamic EMF, warm and with its fast options. The arguments are a metamodel, a model, a file
 * to save to, and a number of runs. Prints the seconds of each load and save.
 */
public class Emf {
    /** Remembers the positions of its roots, which EMF would search for at each reference. */
    static class Fast extends XMIResourceImpl {
        final Map<EObject, String> positions = new IdentityHashMap<>();

        Fast(String file) {
            super(URI.createFileURI(file));
            setIntrinsicIDToEObjectMap(new HashMap<>());
        }

        @Override protected String getURIFragmentRootSegment(EObject root) {
            if (getContents().size() == 1) return "";
            if (positions.isEmpty()) getContents().forEach(each -> positions.put(each, Integer.toString(positions.size())));
            return positions.get(root);
        }
    }

    static final Map<String, Object> LOADING = Map.of(
        XMLResource.OPTION_DEFER_ATTACHMENT, true,
        XMLResource.OPTION_DEFER_IDREF_RESOLUTION, true,
        XMLResource.OPTION_USE_DEPRECATED_METHODS, false,
        XMLResource.OPTION_USE_PARSER_POOL, new XMLParserPoolImpl(),
        XMLResource.OPTION_USE_XML_NAME_TO_FEATURE_MAP, new HashMap<>());

    static final Map<String, Object> SAVING = Map.of(
        XMLResource.OPTION_ENCODING, "UTF-8",
        XMLResource.OPTION_CONFIGURATION_CACHE, true,
        XMLResource.OPTION_USE_CACHED_LOOKUP_TABLE, new ArrayList<>());

    /** Loads a metamodel of one package, and registers it. */
    static EPackage register(String file) throws IOException {
        org.eclipse.emf.ecore.EcorePackage.eINSTANCE.getName();
        Resource metamodel = new Fast(file);
        metamodel.load(null);
        EPackage declared = (EPackage) metamodel.getContents().get(0);
        EPackage.Registry.INSTANCE.put(declared.getNsURI(), declared);
        return declared;
    }

    public static void main(String[] arguments) throws IOException {
        register(arguments[0]);
        for (int run = 0; run < Integer.parseInt(arguments[3]); run++) {
            Resource resource = new Fast(arguments[1]);
            long start = System.nanoTime();
            resource.load(LOADING);
            long loaded = System.nanoTime();
            resource.setURI(URI.createFileURI(arguments[2]));
            resource.save(SAVING);
            long saved = System.nanoTime();
            System.out.println((loaded - start) / 1e9 + " " + (saved - loaded) / 1e9);
        }
    }
}

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.emf.common.util.URI;
import org.eclipse.emf.ecore.*;
import org.eclipse.emf.ecore.impl.EFactoryImpl;
import org.eclipse.emf.ecore.impl.EModelElementImpl;
import org.eclipse.emf.ecore.resource.Resource;
import org.eclipse.emf.ecore.resource.ResourceSet;
import org.eclipse.emf.ecore.resource.impl.FileURIHandlerImpl;
import org.eclipse.emf.ecore.resource.impl.ResourceSetImpl;
import org.eclipse.emf.ecore.util.*;
import org.eclipse.emf.ecore.xmi.XMLResource;
import org.eclipse.emf.ecore.xmi.impl.*;
import org.eclipse.emf.ecore.xml.namespace.XMLNamespacePackage;
import org.eclipse.emf.ecore.xml.type.XMLTypePackage;

/**
 * Counts what EMF reads from files, by the rules at the top of the corpus's expected.tsv. Its
 * argument is the corpus. Each line of input has a file, its options and its metamodels, with tabs
 * between them. Each line of output has the objects, links, attributes, roots and unresolved links.
 */
public class Counter {
    final ResourceSet set = new ResourceSetImpl();
    Resource resource;
    int objects, links, attributes, unresolved;

    public static void main(String[] arguments) throws IOException {
        List.of(EcorePackage.eINSTANCE, XMLTypePackage.eINSTANCE, XMLNamespacePackage.eINSTANCE);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            try {
                System.out.println(new Counter().count(new File(arguments[0]), List.of(line.split("\t"))));
            } catch (IOException | RuntimeException error) {
                System.out.println(error.toString().replace('\n', ' '));
            }
        }
    }

    String count(File corpus, List<String> fields) throws IOException {
        List<String> options = List.of(fields.get(1).split(","));
        configure(corpus, options);
        for (String metamodel : fields.subList(2, fields.size())) {
            set.getResource(URI.createFileURI(metamodel), true).getAllContents().forEachRemaining(each -> adapt(each, options));
        }
        URI uri = URI.createFileURI(fields.get(0));
        resource = options.contains("xml") ? new XMLResourceImpl(uri) : set.createResource(uri);
        set.getResources().add(resource);
        Map<Object, Object> loading = new HashMap<>();
        if (options.contains("xmd")) {
            loading.put(XMLResource.OPTION_EXTENDED_META_DATA, new BasicExtendedMetaData(set.getPackageRegistry()));
        }
        resource.load(loading);
        resource.getContents().forEach(this::object);
        return objects + "\t" + links + "\t" + attributes + "\t" + resource.getContents().size() + "\t" + unresolved;
    }

    void configure(File corpus, List<String> options) {
        Map<String, Object> factories = set.getResourceFactoryRegistry().getExtensionToFactoryMap();
        factories.put("ecore", new EcoreResourceFactoryImpl());
        factories.put("*", new XMIResourceFactoryImpl());
        set.getURIConverter().getURIHandlers().add(0, new FileURIHandlerImpl() {
            @Override public boolean canHandle(URI uri) { return true; }

            @Override public InputStream createInputStream(URI uri, Map<?, ?> options) throws IOException {
                if (!uri.isFile()) throw new IOException("not a local file: " + uri);
                return super.createInputStream(uri, options);
            }
        });
        for (String place : List.of("plugin", "resource")) {
            set.getPackageRegistry().put("platform:/" + place + "/org.eclipse.emf.ecore/model/Ecore.ecore", EcorePackage.eINSTANCE);
        }
        for (String option : options) {
            if (option.startsWith("map:")) {
                String[] pair = option.substring(4).split("=");
                set.getURIConverter().getURIMap().put(URI.createURI(pair[0]), URI.createFileURI(new File(corpus, pair[1]).getPath()));
            }
        }
    }

    /** Registers a package, and does to a declaration what the options ask. */
    void adapt(EObject declaration, List<String> options) {
        if (declaration instanceof EDataType type && options.contains("atl") && type.getInstanceClassName() == null) {
            String name = type.getName().equals("Real") ? "Double" : type.getName();
            type.setInstanceClassName(name.equals("Boolean") ? "boolean" : "java.lang." + name);
        }
        if (!(declaration instanceof EPackage declared)) return;
        if (declared.getNsURI() == null) declared.setNsURI(declared.getName());
        set.getPackageRegistry().put(declared.getNsURI(), declared);
        for (String option : options) {
            if (option.startsWith("ns:")) set.getPackageRegistry().putIfAbsent(option.substring(3), declared);
        }
        if (!options.contains("eme")) return;
        declared.setEFactoryInstance(new EFactoryImpl() {
            @Override public EObject create(EClass type) {
                if (!EcorePackage.Literals.EMODEL_ELEMENT.isSuperTypeOf(type)) return super.create(type);
                EModelElementImpl object = new EModelElementImpl() {};
                object.eSetClass(type);
                return object;
            }
        });
    }

    void object(EObject object) {
        objects++;
        for (EStructuralFeature feature : object.eClass().getEAllStructuralFeatures()) {
            boolean isContainer = feature instanceof EReference reference && reference.isContainer();
            if (feature.isDerived() || feature.isTransient() || isContainer || !object.eIsSet(feature)) continue;
            Object held = object.eGet(feature, false);
            if (feature.isMany()) ((List<?>) held).forEach(each -> value(feature, each));
            else value(feature, held);
        }
    }

    void value(EStructuralFeature feature, Object value) {
        if (value instanceof FeatureMap.Entry entry) {
            value(entry.getEStructuralFeature(), entry.getValue());
        } else if (!(feature instanceof EReference reference)) {
            attributes++;
        } else if (value instanceof EObject target) {
            if (reference.isContainment() && target.eResource() == resource) {
                object(target);
            } else {
                links++;
                if (EcoreUtil.resolve(target, set).eIsProxy()) unresolved++;
            }
        }
    }
}

// Opens ontologies and saves them again with the OWLAPI, which is Protégé's parser and writer.
// Arguments: the ontology folder, an output folder, then the files. In the rule called "silted",
// Fully_Blocked becomes Partially_Blocked, as an expert might change it.

import java.io.File;
import java.util.*;
import org.semanticweb.owlapi.apibinding.OWLManager;
import org.semanticweb.owlapi.formats.*;
import org.semanticweb.owlapi.model.*;

public class Resave {
    public static void main(String[] arguments) throws Exception {
        for (String path : Arrays.copyOfRange(arguments, 2, arguments.length)) {
            OWLOntologyManager manager = OWLManager.createOWLOntologyManager();
            // Every import is mapped to a local file, so nothing is fetched.
            manager.getIRIMappers().add((OWLOntologyIRIMapper)
                iri -> IRI.create(new File(arguments[0], iri.getShortForm() + ".owl")));
            File file = new File(path);
            OWLOntology ontology = manager.loadOntologyFromOntologyDocument(file);
            changeSilted(ontology, manager.getOWLDataFactory());
            Map<String, OWLDocumentFormat> formats = Map.of(
                "rdfxml", new RDFXMLDocumentFormat(),
                "owlxml", new OWLXMLDocumentFormat(),
                "turtle", new TurtleDocumentFormat(),
                "functional", new FunctionalSyntaxDocumentFormat(),
                "manchester", new ManchesterSyntaxDocumentFormat());
            for (var format : formats.entrySet()) {
                String name = file.getName().split("\\.")[0] + "-" + format.getKey() + ".owl";
                ontology.saveOntology(format.getValue(), IRI.create(new File(arguments[1], name)));
            }
        }
    }

    static void changeSilted(OWLOntology ontology, OWLDataFactory factory) {
        OWLAnnotation label = factory.getRDFSLabel("silted");
        for (SWRLRule rule : ontology.getAxioms(AxiomType.SWRL_RULE)) {
            if (rule.getAnnotations().contains(label)) {
                SWRLClassAtom old = (SWRLClassAtom) rule.headList().get(0);
                OWLClass verdict =
                    factory.getOWLClass("https://hybrid.example/ontology#Partially_Blocked");
                SWRLAtom head = factory.getSWRLClassAtom(verdict, old.getArgument());
                ontology.remove(rule);
                ontology.add(
                    factory.getSWRLRule(rule.bodyList(), List.of(head), rule.getAnnotations()));
            }
        }
    }
}

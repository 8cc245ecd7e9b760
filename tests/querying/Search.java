// Runs Lucene on a file of texts. Prints each text's words, then the rows that each query finds.

import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.NoMergePolicy;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.store.ByteBuffersDirectory;

public class Search {
  public static void main(String[] files) throws Exception {
    var out = new PrintStream(System.out, false, "UTF-8");
    var analyzer = new StandardAnalyzer();
    var directory = new ByteBuffersDirectory();
    List<String> texts = Files.readAllLines(Path.of(files[0]));
    // Without merges, a document's number is its row.
    var config = new IndexWriterConfig(analyzer).setMergePolicy(NoMergePolicy.INSTANCE);
    try (var writer = new IndexWriter(directory, config)) {
      for (String text : texts) {
        var document = new Document();
        document.add(new TextField("text", text, Field.Store.NO));
        writer.addDocument(document);
        try (var words = analyzer.tokenStream("text", text)) {
          var word = words.addAttribute(CharTermAttribute.class);
          for (words.reset(); words.incrementToken(); ) out.print(word + " ");
          words.end();
        }
        out.print("\n");
      }
    }
    var searcher = new IndexSearcher(DirectoryReader.open(directory));
    var parser = new QueryParser("text", analyzer);
    for (String query : Files.readAllLines(Path.of(files[1]))) {
      for (var hit : searcher.search(parser.parse(query), texts.size()).scoreDocs) out.print(hit.doc + " ");
      out.print("\n");
    }
    out.flush();
  }
}

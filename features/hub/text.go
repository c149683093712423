package hub

import "slices"

var bytePairs = []File{
	{"vocab.json", "9e7f63c2d15d666b52e21d250d2e513b87c9b713cfa6987a82ed89e5e6e50655", 898823},
	{"merges.txt", "1ce1664773c50f3e0cc8842619a93edc4624525b728b188a9e0be33b7726adc5", 456318},
}

// The text models that training can start from. Each is fetched only when it is asked for.
var (
	RoBERTa = Model{
		Repo: "FacebookAI/roberta-base", Revision: "e2da8e2f811d1448a5b465c236feacd80ffbac7b", Licence: "MIT",
		Files: append([]File{
			{"config.json", "ef0185e2aae6e06c5f105a285006952c340e20c7dbf43c86ec82601b13fc45e9", 481},
			{"model.safetensors", "5bde1d28afb363d0103324efeb5afc8b2b397fe5e04beabb9b1ef355255ade81", 498818054},
		}, bytePairs...),
	}
	BART = Model{
		Repo: "facebook/bart-base", Revision: "aadd2ab0ae0c8268c7c9693540e9904811f36177", Licence: "Apache-2.0",
		Files: append([]File{
			{"config.json", "c4022c931216afcb778991477332e5312aca8be478027ee3a8bf34b7004c44e2", 1716},
			{"model.safetensors", "1bd3ac8e5b3ac71c77cf18fbcd8b113e0bfceced94c5cfbbb9a2b4bb4781190b", 557709915},
		}, bytePairs...),
	}
	BERT = Model{
		Repo: "google-bert/bert-base-uncased", Revision: "86b5e0934494bd15c9632b12f734a8a67f723594", Licence: "Apache-2.0",
		Files: []File{
			{"config.json", "7160e1553ad2ca51d8c1cb066be533db31826e12d173824c1bb0cb1a4f187d20", 570},
			{"vocab.txt", "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3", 231508},
			{"model.safetensors", "68d45e234eb4a928074dfd868cead0219ab85354cc53d20e772753c6bb9169d3", 440449768},
		},
	}

	// Encoders has them by their short names.
	Encoders = map[string]Model{
		"roberta": RoBERTa, "bart": BART, "bert": BERT,
		"minilm": {
			Repo: MiniLM.Repo, Revision: MiniLM.Revision, Licence: MiniLM.Licence,
			Files: append(slices.Clone(MiniLM.Files), File{"config.json", "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41", 612}),
		},
	}
)

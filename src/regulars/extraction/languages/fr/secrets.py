"""How secrets and references are spoken of in French."""

from regulars.extraction.languages.secret_words import SecretWords

SECRETS = SecretWords(
    pins=r"""cryptogramme nip digicode boite_a_cles? chiffres_(?:au_dos|derriere)
    code_(?:secret|confidentiel|pin|sms|a_usage_unique|d'(?:acces|entree|alarme))
    code_(?:de|du)_(?:la_|ma_|votre_|l')?(?:securite|verification|validation|carte|porte|portail|immeuble|alarme)
    (?:code|chiffres)(?=(?:_[a-z']+){0,4}_(?:recus?|envoyes?)\b) envoye(?:_[a-z]+){0,2}_(?:code|chiffres)""",
    passwords=r"""mots?_de_pass?e? mdp (?<=mon\s)passe (?:reponse|question|phrase)_secrete
    nom_de_jeune_fille_de_[a-z]+_(?:mere|maman) jeton cle_(?:d')?(?:api|wi_?fi|secrete|wpa) code_wi_?fi""",
    cards="""(?:numeros?|num|no|n°|chiffres|coordonnees)_(?:de_)?(?:(?:la|ma|votre)_)?(?:carte|cb)(?!_(?:sim|de_fid))
    (?:seize|16)_chiffres (?:quatre|4)_derniers""",
    bank_accounts="rib compte_(?:bancaire|courant|(?:d')?epargne|cheques?) coordonnees_bancaires livret",
    national_ids=r"""(?:securite|assurance)_sociale secu nir insee (?:carte|piece)_(?:nationale_)?d'identite
    cni carte_vitale (?:(?<=mon\s)|(?<=votre\s))nas passeport numero_(?:fiscal|national|de_permis)
    permis_de_conduire (?:titre|carte)_de_sejour avs niss assuree?_sociale? assurance_maladie ramq""",
    births=r"naissance nee?(?=_(?:le|en)\b)",
    hints="""carte cb (?:trois|quatre|six|[346])(?=_chiffres) au_(?:dos|verso) sms texto entrer connect[a-z]+
    connexion porte portail""",
    accounts="compte",
    references=r"""commandes? dossiers? factures? suivi colis contrats? billets? compteur sinistre reclamation
    devis demande retour livraison intervention police abonnement ordonnance immatriculation recepisse
    matricule nouvelles_d[eu] ou_en_est amende resa adherente? achat client(?=\s\d) abonnee? course
    (?:numero|code|compte|identifiant)_(?:de_|d')?(?:client|serie|adherent|abonne|fidelite)
    (?:numero|n°)_(?:de_|d')?(?:assure(?!_social)|patient|membre|etudiant)
    code_de_(?:reservation|suivi|retour) carte_(?:sim|de_fidelite)""",
    details=r"""portable(?<!sur\svotre\sportable) (?:rappel|joign|appel)[a-z]*(?:_[a-z]+)?_au adresse
    identifiant montant solde prix combien vol chambre appartement modele article releve index kilometrage
    erreur code_(?:postal|promo|d'erreur|erreur|de_reduction|article)""",
    numbers="numeros? n°",
    possessives="mon votre ton son",
    names="nom courriel",
    trouble="oublie reinitialis[a-z]+ changer modifier perdu sans",
    tasks="oublie perdu a_ete",
    banks="""banque bnp societe_generale credit_(?:agricole|mutuel) desjardins decouvert_autorise a_decouvert
    chequier""",
    payments="virement vire[rz] quel_compte (?:rembours|vers|prelev)[^.?!]{0,30}_sur_(?:mon|ce)_compte",
    not_banks=r"(?:ma|votre|la)_banque (?:paye|regle)(?:_[^\s.?!]+){0,3}?_par(?:_[a-z]+){1,2}",
    fillers="""e+u+h+ oui ouais d'accord alors voila c'est ca le la les mon ma je crois pense attendez
    patientez un une instant seconde cherche regarde bien sur merci et puis ensuite pardon non s'il vous plait
    svp allez y ecoute tres commence finit par diese bonjour ben bah""",
    copulas="est c'est sont etait sera ete",
    links="""numeros? chiffres n le la bancaire bleue de_credit e+u+h+ (?:se_)?termin[a-z]+_par fini[a-z]+_par
    alors""",
    owners="de du pour sur dans",
    questions="quel(?:le)?s? pouvez puis_je donnez indiquez confirmez saisissez tapez votre",
    retries="reessayer repeter epeler correspond_pas pas_(?:ca|le_bon) suivants? suite",
    units="""balles centimes? instant secondes? heures? h jours? semaines? mois ans fois chiffres caracteres
    personnes par rue avenue boulevard chemin""",
    before_amounts="paye payer debite preleve facture coute rembourse environ retire",
    before_times="a vers avant apres en depuis",
    months="janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    ordinals="premier 1er",
    demands="quel(?:le)? donne[rz] indique[rz] confirme[rz] choisissez question_secrete saisissez votre",
    lead_ins="c'est c'etait (?:nouveau|ancien)_est saisis? tape mis essayez vous_avez_dit",
    grammar="""non oui ne n'[a-z]+ pas plus je j'[a-z]+ vous il le la les l'[a-z]+ un une mon ma votre et mais
    ou que qu'[a-z]+ qui quoi pourquoi de du en sur par trop tres bien merci desolee? aucune? deja maintenant
    depuis toujours encore tout a ete est c'est crois""",
    states="""incorrecte? invalide introuvable errone rejete (?:im)?possible bloque expire refuse perdu oublie
    envoye reinitialise modifie obligatoire bon faux meme probleme correct valide court long urgent penible
    reconnu accepte marche fonctionne hier minuscules? majuscules?""",
    refusals="(?:sais|souviens|rappelle|connais|ai)_(?:pas|plus) oublie aucune_idee pourquoi prefere_pas",
    conjunctions="et mais si merci parce car ou",
)
